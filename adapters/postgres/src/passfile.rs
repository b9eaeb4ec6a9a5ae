//! libpq's password file: lines of `host:port:database:user:password`.

use std::path::{Path, PathBuf};

use crate::settings::Settings;
use crate::user_files::{self, Secret};

pub(crate) struct Passfile(Option<PathBuf>);

impl Passfile {
    pub fn take_from(settings: &mut Settings) -> Self {
        Self(settings.take("passfile").map(PathBuf::from).or_else(user_files::passfile))
    }

    /// The password and its file, or why there is none. The file is read for each connection, so
    /// that a changed password is picked up.
    pub fn find(&self, wanted: [&str; 4]) -> Result<(Vec<u8>, &Path), String> {
        let file = self.0.as_deref().ok_or("no `passfile` is named")?;
        let text = user_files::read_secret(file, Secret::Passwords)
            .map_err(|cause| format!("{file:?} cannot be used: {cause}"))?;
        let password = password_in(&text, wanted);
        Ok((password.ok_or_else(|| format!("{file:?} has none for {}", wanted.join(":")))?, file))
    }
}

/// The first line that matches counts. It is bytes, since a password need not be UTF-8.
fn password_in(text: &[u8], wanted: [&str; 4]) -> Option<Vec<u8>> {
    let lines = text.split(|byte| b"\r\n".contains(byte)).filter(|line| !line.starts_with(b"#"));
    let password = |mut rest: &[u8]| {
        for own in wanted {
            rest = match rest.strip_prefix(b"*:") {
                Some(after) => after,
                None => Some(field(rest)).filter(|(value, _)| value == own.as_bytes())?.1?,
            };
        }
        Some(field(rest).0)
    };
    lines.filter_map(password).next().filter(|password| !password.is_empty())
}

/// The first field without its escapes, and what follows its colon, if it has one.
fn field(line: &[u8]) -> (Vec<u8>, Option<&[u8]>) {
    let (mut value, mut bytes) = (Vec::new(), line.iter());
    while let Some(byte) = bytes.next() {
        match byte {
            b':' => return (value, Some(bytes.as_slice())),
            b'\\' => value.push(*bytes.next().unwrap_or(byte)),
            _ => value.push(*byte),
        }
    }
    (value, None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_line_that_matches_gives_the_password() {
        let find = |text: &str| password_in(text.as_bytes(), ["::1", "5432", "books", "app"]);
        for (text, password) in [
            (r"\:\:1:5432:books:app:one", Some("one")),
            ("*:1:*:*:one\n*:*:*:app:two\n*:*:*:*:three", Some("two")),
            ("#*:*:*:*:one\r\n\r\n*:*:*:*:two\r\n", Some("two")),
            (r"*:*:*:*:a\:b\\c :comment", Some(r"a:b\c ")),
            (r"*:*:*:*:a\", Some(r"a\")),
            (r"\*:*:*:*:one", None),
            ("*:*:*:app", None),
            ("*:*:*:ap:one", None),
            ("*:*:*:*:\n*:*:*:*:two", None),
        ] {
            assert_eq!(find(text), password.map(Vec::from), "{text}");
        }
    }
}
