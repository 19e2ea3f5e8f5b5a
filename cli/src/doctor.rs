//! `glovebox doctor`: which layers of the sandbox hold on this host, and which helpers work.

use std::io::{self, Write};
use std::process::ExitCode;

use glovebox::{Config, Diagnosis, Error, ErrorKind, Glovebox, HelperFinding};
use serde::Serialize;

use crate::settings::{Helpers, Sandbox};
use crate::{console, terms};

#[derive(clap::Args)]
pub struct Args {
    /// Print the findings as one line of JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    sandbox: Sandbox,
    #[command(flatten)]
    helpers: Helpers,
}

#[derive(Serialize)]
struct Findings {
    #[serde(flatten)]
    diagnosis: Diagnosis,
    helpers: Vec<HelperFinding>,
}

pub fn run(args: &Args) -> Result<ExitCode, Error> {
    let config = args.sandbox.apply(Config::default());
    let converter =
        Glovebox::builder().config(config.clone().warm(0)).helpers(args.helpers.parse()?).lazy(true).build();
    let helpers = converter.map(|converter| converter.try_helpers()).unwrap_or_default();
    let findings = Findings { diagnosis: glovebox::doctor(config), helpers };
    if args.json {
        console::print_json(&findings)?;
    } else {
        console::print(|out| Ok(describe(&findings, out)?))?;
    }
    let is_well = findings.diagnosis.ok && findings.helpers.iter().all(|helper| helper.works || !helper.on);
    Ok(ExitCode::from(if is_well { 0 } else { terms::exit_code(ErrorKind::Sandbox) }))
}

fn describe(Findings { diagnosis, helpers }: &Findings, out: &mut impl Write) -> io::Result<()> {
    for finding in &diagnosis.layers {
        let state = match (finding.holds, finding.required) {
            (true, _) => "holds",
            (false, true) => "MISSING",
            (false, false) => "absent",
        };
        writeln!(out, "{:<13} {state:<8} {}", finding.layer, finding.detail)?;
        if let Some(remedy) = finding.remedy {
            writeln!(out, "{:22} To get it: {}.", "", terms::with_flags(remedy))?;
        }
    }
    let state = if diagnosis.run.works { "works" } else { "FAILS" };
    writeln!(out, "\n{:<13} {state:<8} {}", "glovebox run", terms::with_flags(&diagnosis.run.detail))?;
    for finding in helpers {
        let state = match (finding.on, finding.works) {
            (false, _) => "off",
            (true, true) => "works",
            (true, false) => "FAILS",
        };
        writeln!(out, "{:<13} {state:<8} {}", finding.helper, terms::with_flags(&finding.detail))?;
    }
    writeln!(
        out,
        "\n{}",
        if diagnosis.ok { "Every required layer holds." } else { "A required layer is missing: no job will run." }
    )
}
