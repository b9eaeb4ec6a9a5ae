//! libpq's two forms, as settings. The `postgres` crate's own parser refuses those for certificates,
//! and cannot give one host of several.

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;

pub(crate) type Settings = BTreeMap<String, String>;

/// As in libpq, an empty value is none.
pub(crate) fn parse(text: &str) -> Option<Settings> {
    let text = text.trim();
    let url = ["postgres://", "postgresql://"].iter().find_map(|scheme| text.strip_prefix(scheme));
    let mut settings = url.map_or_else(|| pairs(text), from_url)?;
    if !settings.keys().all(|key| key.chars().all(|c| c.is_ascii_lowercase() || c == '_')) {
        return None;
    }
    settings.retain(|_, value| !value.trim_matches(',').is_empty());
    // A typing error can make a password part of a name, and names are shown.
    let mut names =
        ["host", "hostaddr", "user", "dbname"].into_iter().filter_map(|key| settings.get(key));
    let has_password = |name: &String| name.contains("password=") || name.contains("://");
    (!names.any(has_password)).then_some(settings)
}

/// In the `key=value` form, which the `postgres` crate reads.
pub(crate) fn spell(settings: &Settings) -> String {
    let quote = |value: &str| value.replace('\\', r"\\").replace('\'', r"\'");
    settings.iter().map(|(key, value)| format!("{key}='{}' ", quote(value))).collect()
}

fn from_url(url: &str) -> Option<Settings> {
    let (base, query) = url.split_once('?').unwrap_or((url, ""));
    let (authority, name) = base.split_once('/').unwrap_or((base, ""));
    let (login, places) = authority.split_once('@').unwrap_or(("", authority));
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    // This comes of an `@` or a `/` in a password.
    if places.contains('@') || name.contains('@') {
        return None;
    }
    let (hosts, ports): (Vec<_>, Vec<_>) = places.split(',').map(host_and_port).unzip();
    let (hosts, ports) = (hosts.join(","), ports.join(","));
    let own = [
        ("user", user),
        ("password", password),
        ("host", &hosts),
        ("port", &ports),
        ("dbname", name),
    ];
    let queried = query.split('&').filter(|pair| !pair.is_empty()).map(|pair| pair.split_once('='));
    let decode = |(key, value): (&str, &str)| {
        Some((key.into(), percent_decode_str(value).decode_utf8().ok()?.into()))
    };
    own.into_iter().map(Some).chain(queried).map(|pair| decode(pair?)).collect()
}

fn host_and_port(place: &str) -> (&str, &str) {
    match place.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some((address, rest)) => (address, rest.trim_start_matches(':')),
        None => place.split_once(':').unwrap_or((place, "")),
    }
}

fn pairs(mut rest: &str) -> Option<Settings> {
    let mut settings = Settings::new();
    while !rest.is_empty() {
        let (key, after) = rest.split_once('=')?;
        let (value, after) = pair_value(after.trim_start())?;
        settings.insert(key.trim_end().into(), value);
        rest = after.trim_start();
    }
    Some(settings)
}

/// A word or a quotation, with backslash escapes, and what follows it.
fn pair_value(text: &str) -> Option<(String, &str)> {
    let is_quoted = text.starts_with('\'');
    let (mut value, mut chars) = (String::new(), text[usize::from(is_quoted)..].chars());
    loop {
        match chars.next() {
            Some('\\') => value.extend(chars.next()),
            Some('\'') if is_quoted => break,
            Some(space) if space.is_whitespace() && !is_quoted => break,
            Some(other) => value.push(other),
            None if is_quoted => return None,
            None => break,
        }
    }
    Some((value, chars.as_str()))
}
