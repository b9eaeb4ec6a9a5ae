//! Prints the workload's commands as JSON lines, for the benchmarks in other languages. An empty line
//! follows those that open the chats. The rest never end.

use std::io::{self, BufWriter, Write};

use clap::Parser;
use lastword::Request;
use lastword_benches::workload::{CHATS, WARM, commands, opening};
use serde_json::json;

#[derive(Parser)]
struct Arguments {
    /// Opens the chats without filling their windows
    #[arg(long)]
    once: bool,
}

fn main() {
    let warm = if Arguments::parse().once { 0 } else { WARM };
    let line = |request: Request| json!(request.command).to_string();
    let first = opening(CHATS, warm).map(line).chain([String::new()]);
    let mut out = BufWriter::new(io::stdout().lock());
    // It ends when its reader does.
    let _ = first.chain(commands(CHATS, warm).map(line)).try_for_each(|it| writeln!(out, "{it}"));
}
