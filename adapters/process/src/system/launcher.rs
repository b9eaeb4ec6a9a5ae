//! Reads the `.cmd` files that npm makes for a package's programs on Windows.
//!
//! `cmd.exe` would take some characters of an argument for commands, and cannot pass a line break at
//! all. So the program that such a file names is started without it.

/// What a launcher starts. Its path is relative to the launcher's folder.
#[derive(Debug, PartialEq, Eq)]
pub enum Target<'a> {
    Program(&'a str),
    /// A script, and the arguments that Node gets before it.
    NodeScript(&'a str, Vec<&'a str>),
}

/// None for a file that does anything but what npm's do.
pub fn target_of(launcher: &str) -> Option<Target<'_>> {
    let mut lines = launcher.lines().map(str::trim).filter(|line| !line.is_empty());
    let last = lines.next_back()?;
    // Any other line could set something that the program needs.
    if !lines.all(|line| NPMS_LINES.iter().any(|known| known.eq_ignore_ascii_case(line))) {
        return None;
    }
    let call = last.strip_suffix("%*")?.trim_end().strip_suffix('"')?;
    let (before, path) = call.rsplit_once(r#""%dp0%\"#)?;
    if path.contains(['"', '%']) {
        return None;
    }
    if before.is_empty() {
        return Some(Target::Program(path));
    }
    let options = before.rsplit_once(r#""%_prog%""#)?.1;
    let is_plain = !options.contains(['"', '%']);
    is_plain.then(|| Target::NodeScript(path, options.split_whitespace().collect()))
}

/// All that comes before the call. A launcher for any interpreter but Node has other lines.
const NPMS_LINES: [&str; 14] = [
    "@ECHO off",
    "GOTO start",
    ":find_dp0",
    "SET dp0=%~dp0",
    "EXIT /b",
    ":start",
    "SETLOCAL",
    "CALL :find_dp0",
    r#"IF EXIST "%dp0%\node.exe" ("#,
    r#"SET "_prog=%dp0%\node.exe""#,
    ") ELSE (",
    r#"SET "_prog=node""#,
    "SET PATHEXT=%PATHEXT:;.JS;=;%",
    ")",
];

#[cfg(test)]
mod tests {
    use super::*;

    fn launcher(call: &str) -> String {
        format!("{}\r\n\r\n{call}\r\n", NPMS_LINES.join("\r\n"))
    }

    #[test]
    fn npms_launchers_name_a_program_or_a_script() {
        let native = launcher(r#""%dp0%\node_modules\a b\a.exe"   %*"#);
        assert_eq!(target_of(&native), Some(Target::Program(r"node_modules\a b\a.exe")));
        let script = launcher(
            r#"endLocal & goto #_undefined_# 2>NUL || title %COMSPEC% & "%_prog%" --no-warnings "%dp0%\..\a.js" %*"#,
        );
        assert_eq!(target_of(&script), Some(Target::NodeScript(r"..\a.js", vec!["--no-warnings"])));
    }

    #[test]
    fn one_that_does_more_is_not_passed_over() {
        for call in [
            "SET SANDBOX=1\r\n\"%dp0%\\a.exe\" %*",
            r#""%dp0%\a.exe" --read-only %*"#,
            r#"sandbox "%dp0%\a.exe" %*"#,
            r#""%dp0%\%NAME%.exe" %*"#,
        ] {
            assert_eq!(target_of(&launcher(call)), None, "{call}");
        }
    }
}
