//! `glovebox doctor`: which layers of the sandbox hold on this host.

use std::io::{self, Write};
use std::process::ExitCode;

use glovebox::{Config, Diagnosis, Error, ErrorKind};

use crate::settings::Sandbox;
use crate::{console, terms};

#[derive(clap::Args)]
pub struct Args {
    /// Print the findings as one line of JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    sandbox: Sandbox,
}

pub fn run(args: &Args) -> Result<ExitCode, Error> {
    let diagnosis = glovebox::doctor(args.sandbox.apply(Config::default()));
    if args.json {
        console::print_json(&diagnosis)?;
    } else {
        console::print(|out| Ok(describe(&diagnosis, out)?))?;
    }
    Ok(ExitCode::from(if diagnosis.ok { 0 } else { terms::exit_code(ErrorKind::Sandbox) }))
}

fn describe(diagnosis: &Diagnosis, out: &mut impl Write) -> io::Result<()> {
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
    writeln!(
        out,
        "\n{}",
        if diagnosis.ok { "Every required layer holds." } else { "A required layer is missing: no job will run." }
    )
}
