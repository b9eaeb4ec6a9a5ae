//! libpq's two forms, as keys and values. The `postgres` crate's own parser refuses those for
//! certificates, and cannot give one host of several.

use percent_encoding::percent_decode_str;

/// In the order given, since the last of a key counts.
type Pairs = Vec<(String, String)>;

pub(crate) fn parse(text: &str, is_key: fn(&str) -> bool) -> Option<Pairs> {
    let text = text.trim_start_matches('\u{feff}').trim();
    let url = ["postgres://", "postgresql://"].iter().find_map(|scheme| text.strip_prefix(scheme));
    let all = url.map_or_else(|| pairs(text), |url| from_url(url, is_key))?;
    let is_sound = |(key, value): &(String, String)| {
        // A typing error can make a password part of a name, and names are shown.
        let is_name = ["host", "hostaddr", "user", "dbname"].contains(&key.as_str());
        let may_show_password = is_name && (value.contains("password=") || value.contains("://"));
        !may_show_password && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    all.iter().all(is_sound).then_some(all)
}

fn from_url(url: &str, is_key: fn(&str) -> bool) -> Option<Pairs> {
    // A password may hold a `?`, unless a setting follows that.
    let has_query = |login: &str| {
        let first = login.split_once('?').and_then(|(_, query)| query.split_once('='));
        first.is_some_and(|(key, _)| is_key(key))
    };
    let login = url.split_once('@').filter(|(login, _)| !login.contains('/') && !has_query(login));
    let (login, rest) = login.unwrap_or(("", url));
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    let (base, query) = rest.split_once('?').unwrap_or((rest, ""));
    // This comes of an `@` or a `/` in a password.
    if base.contains('@') {
        return None;
    }
    let (places, name) = base.split_once('/').unwrap_or((base, ""));
    let (hosts, ports): (Vec<_>, Vec<_>) = places.split(',').map(host_and_port).unzip();
    let (hosts, ports) = (hosts.join(","), ports.join(","));
    let own = [
        ("user", user),
        ("password", password),
        ("host", &hosts),
        ("port", &ports),
        ("dbname", name),
    ];
    let own = own.into_iter().filter(|(_, value)| !value.is_empty());
    let queried = query.split('&').filter(|pair| !pair.is_empty()).map(|pair| pair.split_once('='));
    let decode = |text| Some(percent_decode_str(text).decode_utf8().ok()?.into_owned());
    let decode_both = |(key, value)| Some((decode(key)?, decode(value)?));
    own.map(Some).chain(queried).map(|pair| decode_both(pair?)).collect()
}

fn host_and_port(place: &str) -> (&str, &str) {
    match place.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some((address, rest)) => (address, rest.trim_start_matches(':')),
        None => place.split_once(':').unwrap_or((place, "")),
    }
}

fn pairs(mut rest: &str) -> Option<Pairs> {
    let mut settings = Pairs::new();
    while !rest.is_empty() {
        let (key, after) = rest.split_once('=')?;
        let (value, after) = pair_value(after.trim_start())?;
        settings.push((key.trim_end().into(), value));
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
