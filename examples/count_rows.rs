//! A parser of one's own in the sandbox: `cargo run --example count_rows -- data.csv`

use std::{env, error::Error, path::PathBuf};

use glovebox::sandbox::*;

/// Counts a table's rows, and checks that each has as many fields as the first.
struct CountRows;

impl Task for CountRows {
    type Request = char;
    type Reply = u64;

    fn run(separator: char, job: &Job) -> Result<u64, Failure> {
        let (mut rows, mut columns) = (0, None);
        for line in job.input().lines() {
            let fields = line?.split(separator).count();
            rows += 1;
            if *columns.get_or_insert(fields) != fields {
                return Err(Failure::corrupt(format!("row {rows} has {fields} fields")));
            }
        }
        Ok(rows)
    }
}

worker_program!(CountRows);

fn main() -> Result<(), Box<dyn Error>> {
    let file = PathBuf::from(env::args_os().nth(1).ok_or("name a CSV file")?);
    let rows = Broker::new()?.run::<CountRows>(',', file)?;
    println!("{} rows, counted under {}", rows.reply, rows.usage.layers);
    Ok(())
}
