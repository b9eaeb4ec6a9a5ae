//! The flags of `codex exec`. lastword runs `codex app-server`, which takes few of them.

use std::ffi::OsString;

use anyhow::{Result, bail};

use crate::exits::Misuse;

/// Each flag's spellings, and what to do instead. None is translated, since several grant permissions.
const ADVICE: [(&[&str], &str); 14] = [
    (&["--sandbox", "-s"], "end the command with `-- -c sandbox_mode=MODE`"),
    (&["--ask-for-approval", "-a"], "end the command with `-- -c approval_policy=POLICY`"),
    (&["--full-auto"], "end the command with `-- -c sandbox_mode=workspace-write`"),
    (
        &["--dangerously-bypass-approvals-and-sandbox", "--yolo"],
        "end the command with `-- -c sandbox_mode=danger-full-access -c approval_policy=never`",
    ),
    (&["--config"], "end the command with `-- -c KEY=VALUE`"),
    (&["--model", "-m"], "give --model before the --, or `-c model=NAME` after it"),
    (&["--cd", "-C"], "give --folder before the --"),
    (&["--profile"], "give the profile's settings as `-- -c KEY=VALUE`"),
    (
        &["--add-dir"],
        "end the command with `-- -c 'sandbox_workspace_write.writable_roots=[\"DIR\"]'`",
    ),
    (&["--skip-git-repo-check"], "leave it out, since there is no such check"),
    (&["--json"], "give --events or --json before the --"),
    (&["--output-last-message", "-o"], "use `--quiet > FILE`"),
    (&["--output-schema"], "use `codex exec` for this, or ask for the format in the prompt"),
    (&["--image", "-i"], "name the image's file in the prompt"),
];
/// Those that `run` has too.
const OWN_FLAGS: [&str; 6] = ["-s", "--model", "-m", "--cd", "-C", "--json"];
const SANDBOX_MODES: [&str; 3] = ["read-only", "workspace-write", "danger-full-access"];

/// Refuses those among Codex's own arguments.
pub fn check(arguments: &[OsString]) -> Result<()> {
    let words = arguments.iter().filter_map(|word| word.to_str());
    match words.filter(|word| !word.starts_with("--config")).find_map(advice) {
        Some(advice) => bail!(Misuse(advice)),
        None => Ok(()),
    }
}

fn advice(word: &str) -> Option<String> {
    let flag = word.split('=').next()?;
    let (_, instead) = ADVICE.iter().find(|(spellings, _)| spellings.contains(&flag))?;
    Some(format!("{flag} is a flag of `codex exec`; here, {instead}"))
}

/// Refuses those among the arguments of `run` itself. `-s MODE` and `-c KEY=VALUE` would be taken
/// for a session and a prompt.
pub fn check_command_line() -> Result<(), Misuse> {
    let words = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    let words = Vec::from_iter(words.take_while(|word| word != "--").chain([String::new()]));
    let is_key = |key: &str| key.chars().all(|it| it.is_ascii_alphanumeric() || "_.".contains(it));
    let is_setting =
        |it: &str| !it.contains(' ') && it.split_once('=').is_some_and(|(key, _)| is_key(key));
    let mut pairs = words.windows(2).filter(|_| words[0] == "run");
    let mistaken = pairs.find_map(|pair| match (&*pair[0], &*pair[1]) {
        ("-s", mode) if SANDBOX_MODES.contains(&mode) => {
            Some(format!("-s names a session; for Codex, end with `-- -c sandbox_mode={mode}`"))
        }
        ("-c", setting) if is_setting(setting) => {
            Some(format!("-c continues a session; for Codex, end with `-- -c {setting}`"))
        }
        (flag, _) if OWN_FLAGS.iter().any(|own| flag.split('=').next() == Some(own)) => None,
        (flag, _) => advice(flag),
    });
    mistaken.map(Misuse).map_or(Ok(()), Err)
}
