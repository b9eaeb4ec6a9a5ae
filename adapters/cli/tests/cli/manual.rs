//! The manual's examples of the command, with the scripted agent as `claude`.

use std::fs;

use crate::support::{User, make_executable};

/// Those that need another agent, machine or moment. They must fail for just that reason.
const EXCUSES: [&str; 2] = ["cannot find the program", "asks nothing"];

#[test]
#[cfg_attr(windows, ignore = "needs a Unix shell")]
fn they_run() {
    let pages = [
        include_str!("../../../../README.md"),
        include_str!("../../../../docs/cli.md"),
        include_str!("../../../../docs/run.md"),
    ];
    for page in pages {
        let mut user = User::new();
        fs::create_dir(user.path("bin")).unwrap();
        #[cfg(unix)]
        std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_lastword"), user.path("bin/lastword"))
            .unwrap();
        for (name, script) in [("claude", "exec lastword scripted-agent"), ("git", "echo A diff.")]
        {
            let path = user.path("bin").join(name);
            fs::write(&path, format!("#!/bin/sh\n{script}\n")).unwrap();
            make_executable(&path);
        }
        fs::write(user.path("task.txt"), "Paint it.").unwrap();
        user.environment.push(("PATH", user.path("bin").display().to_string()));

        let blocks = page.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap());
        let lines =
            Vec::from_iter(blocks.flat_map(str::lines).filter(|it| it.contains("lastword ")));
        assert!(lines.len() > 5);
        for line in lines {
            let mut shell = user.program("/bin/sh");
            shell.args(["-c", line]);
            let ended = user.spawn(shell).finish();
            // The scripted agent makes no report.
            let is_fine = ended.code == Some(if line.contains("--worker ") { 9 } else { 0 });
            assert!(
                is_fine || EXCUSES.iter().any(|it| ended.err.contains(it)),
                "{line}: {ended:?}"
            );
        }
    }
}
