"""Puts the executable into the wheel: the one that GLOVEBOX_WORKER names, none if that is empty, or else a new build."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.builders.wheel import WheelBuilderConfig


class AddExecutable(BuildHookInterface[WheelBuilderConfig]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        executable = os.environ.get("GLOVEBOX_WORKER")
        if executable is None and sys.platform == "linux":
            executable = self.compile()
        if not executable:
            return
        build_data["force_include"][executable] = "glovebox/bin/glovebox"
        notices = Path(executable).parent.parent / "share/doc/glovebox/THIRD-PARTY-LICENCES.txt"
        if notices.exists():
            build_data["force_include"][str(notices)] = f"glovebox/bin/{notices.name}"
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_")

    def compile(self) -> str:
        if not shutil.which("cargo"):
            raise SystemExit(
                "To install glovebox from its source takes Rust. Install a wheel instead, "
                "or set GLOVEBOX_WORKER to a glovebox executable, or to nothing for a client of a service."
            )
        subprocess.run(["cargo", "build", "--release", "--locked", "-p", "glovebox-cli"], cwd=self.root, check=True)
        return str(Path(self.root, os.environ.get("CARGO_TARGET_DIR", "target"), "release/glovebox"))
