//! Whether a string honours a `format`.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use oxiri::{Iri, IriRef};

use crate::pattern;

/// Whether `text` honours a format for which [`super::sample`] has values.
pub fn honours(format: &str, text: &str) -> bool {
    match format {
        "date-time" => {
            text.split_once(['T', 't']).is_some_and(|(day, time)| is_date(day) && is_time(time))
        }
        "date" => is_date(text),
        "time" => is_time(text),
        "duration" => is_duration(text),
        "uuid" | "guid" | "uuid4" => {
            text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
                && text.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
        }
        "ipv4" => text.parse::<Ipv4Addr>().is_ok(),
        "ipv6" => text.parse::<Ipv6Addr>().is_ok(),
        "ip" | "ipvanyaddress" => text.parse::<IpAddr>().is_ok(),
        "email" | "idn-email" => is_email(text),
        "hostname" | "idn-hostname" => is_hostname(text),
        "uri" | "url" => text.is_ascii() && Iri::parse(text).is_ok(),
        "iri" => Iri::parse(text).is_ok(),
        "uri-reference" => text.is_ascii() && IriRef::parse(text).is_ok(),
        "iri-reference" => IriRef::parse(text).is_ok(),
        "uri-template" => is_uri_template(text),
        "regex" => pattern::is_well_formed(text),
        "json-pointer" => is_json_pointer(text),
        "relative-json-pointer" => {
            let rest = text.trim_start_matches(|digit: char| digit.is_ascii_digit());
            let levels = &text[..text.len() - rest.len()];
            (levels == "0" || !levels.is_empty() && !levels.starts_with('0'))
                && (rest == "#" || is_json_pointer(rest))
        }
        "byte" | "base64" | "base64url" => {
            let is_digit = |byte: u8| byte.is_ascii_alphanumeric() || b"+/-_".contains(&byte);
            text.len().is_multiple_of(4) && text.trim_end_matches('=').bytes().all(is_digit)
        }
        _ => true,
    }
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Numbers of exactly these widths, with `separator` between them.
fn fields<const N: usize>(text: &str, separator: char, widths: [usize; N]) -> Option<[i32; N]> {
    let parts: Vec<_> = text.split(separator).collect();
    if !parts.iter().map(|part| part.len()).eq(widths) || !parts.iter().all(|part| is_digits(part))
    {
        return None;
    }
    Some(std::array::from_fn(|index| parts[index].parse().unwrap_or_default()))
}

/// RFC 3339's `full-date`.
fn is_date(text: &str) -> bool {
    let Some([year, month @ 1..=12, day]) = fields(text, '-', [4, 2, 2]) else { return false };
    let days = match month {
        2 if year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) => 29,
        2 => 28,
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    };
    (1..=days).contains(&day)
}

/// RFC 3339's `full-time`.
fn is_time(text: &str) -> bool {
    const DAY: i32 = 24 * 60;
    let Some(zone_start) = text.find(['Z', 'z', '+', '-']) else { return false };
    let (clock, zone) = text.split_at(zone_start);
    let minutes_east = match (&zone[..1], fields(&zone[1..], ':', [2, 2])) {
        ("Z" | "z", _) if zone.len() == 1 => 0,
        ("+", Some([hours @ ..24, minutes @ ..60])) => hours * 60 + minutes,
        ("-", Some([hours @ ..24, minutes @ ..60])) => -(hours * 60 + minutes),
        _ => return false,
    };
    let (clock, fraction) = clock.split_once('.').unwrap_or((clock, "0"));
    let Some([hour @ ..24, minute @ ..60, second]) = fields(clock, ':', [2, 2, 2]) else {
        return false;
    };
    let may_leap = (hour * 60 + minute - minutes_east).rem_euclid(DAY) == DAY - 1;
    is_digits(fraction) && second < 60 + i32::from(may_leap)
}

/// RFC 3339's `duration`, in which no unit is skipped between two others.
fn is_duration(text: &str) -> bool {
    let has_units = |part: &str, order: &str| {
        let is_unit = |letter: char| !letter.is_ascii_digit();
        let units: String = part.matches(is_unit).collect();
        part.ends_with(is_unit)
            && order.contains(&units)
            && part.split_terminator(is_unit).all(is_digits)
    };
    let Some(body) = text.strip_prefix('P') else { return false };
    match body.split_once('T') {
        Some((date, time)) => (date.is_empty() || has_units(date, "YMD")) && has_units(time, "HMS"),
        None => has_units(body, "YMD") || has_units(body, "W"),
    }
}

/// RFC 5321's `Mailbox`, within its limits on length.
fn is_email(text: &str) -> bool {
    let Some((local, domain)) = text.rsplit_once('@') else { return false };
    let is_atom = |atom: &str| {
        let is_allowed =
            |byte: u8| byte.is_ascii_alphanumeric() || b"!#$%&'*+-/=?^_`{|}~".contains(&byte);
        !atom.is_empty() && atom.bytes().all(is_allowed)
    };
    let is_local = match local.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(quoted) => {
            let unescaped = quoted.replace("\\\\", "").replace("\\\"", "");
            !quoted.is_empty()
                && !unescaped.ends_with('\\')
                && unescaped.bytes().all(|byte| matches!(byte, b' ' | b'!' | b'#'..=b'~'))
        }
        None => local.split('.').all(is_atom),
    };
    let is_domain = match domain.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        Some(address) => match address.strip_prefix("IPv6:") {
            Some(address) => honours("ipv6", address),
            None => honours("ipv4", address),
        },
        None => is_hostname(domain),
    };
    is_local && is_domain && local.len() <= 64 && text.len() <= 254
}

/// RFC 1123's host name. The Punycode in an `xn--` label is not looked into.
fn is_hostname(text: &str) -> bool {
    let is_label = |label: &str| {
        (1..=63).contains(&label.len())
            && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
            && !label.starts_with('-')
            && !label.ends_with('-')
    };
    text.len() <= 253 && text.split('.').all(is_label)
}

/// RFC 6570.
fn is_uri_template(text: &str) -> bool {
    let has_whole_escapes = text.split('%').skip(1).all(|rest| {
        rest.get(..2).is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_hexdigit()))
    });
    let is_literal = |part: &str| {
        !part.contains(|letter: char| letter.is_control() || " \"<>\\^`|}".contains(letter))
    };
    let mut parts = text.split('{');
    has_whole_escapes
        && parts.next().is_some_and(is_literal)
        && parts.all(|part| {
            part.split_once('}').is_some_and(|(expression, literal)| {
                let variables =
                    expression.strip_prefix(|operator| "+#./;?&=,!@|".contains(operator));
                variables.unwrap_or(expression).split(',').all(is_template_variable)
                    && is_literal(literal)
            })
        })
}

fn is_template_variable(variable: &str) -> bool {
    let name = match variable.split_once(':') {
        Some((name, length))
            if is_digits(length) && length.len() <= 4 && !length.starts_with('0') =>
        {
            name
        }
        _ => variable.strip_suffix('*').unwrap_or(variable),
    };
    name.split('.').all(|part| {
        !part.is_empty()
            && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_%".contains(&byte))
    })
}

fn is_json_pointer(text: &str) -> bool {
    (text.is_empty() || text.starts_with('/'))
        && text.split('~').skip(1).all(|rest| rest.starts_with(['0', '1']))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::honours;
    use crate::format::sample;

    /// Each format with values of its own, beside the one that the planner makes.
    const FORMATS: [(&str, &[&str]); 17] = [
        ("date-time", &["1998-12-31t23:59:60z", "2000-02-29T01:02:03.5-08:00"]),
        ("date", &["1900-02-28", "2023-04-30", "2024-12-31"]),
        ("time", &["15:59:60-08:00", "00:29:60+00:30", "23:20:50.52Z"]),
        ("duration", &["P1Y2M3DT4H5M6S", "PT36H", "P2W", "P1MT1S"]),
        ("uuid", &["2EB8AA08-AA98-11EA-B4AA-73B441D16380"]),
        ("ipv4", &["127.0.10.255"]),
        ("ipv6", &["::ffff:127.0.0.1"]),
        ("email", &["a.b+c@example.com", "\"a b\"@example.com", "a@[127.0.0.1]"]),
        ("hostname", &["a-b.example.com", "localhost"]),
        ("uri", &["urn:a:b", "http://u@[::1]:80/a%20b?c=d#e"]),
        ("iri", &["https://example.invalid/é?é#é"]),
        ("uri-reference", &["../a?b#c", "//example.invalid"]),
        ("iri-reference", &["/é"]),
        ("uri-template", &["/a/{b}{?c,d*}{/e:3}%20"]),
        ("json-pointer", &["/a~0b/~1/0"]),
        ("relative-json-pointer", &["1#", "10/a"]),
        ("regex", &[]),
    ];

    /// `text`, and each string that is one character away from it.
    fn neighbours(text: &str) -> Vec<String> {
        let mut all = vec![text.to_owned()];
        for (at, old) in text.char_indices() {
            let (before, after) = (&text[..at], &text[at + old.len_utf8()..]);
            all.push(format!("{before}{after}"));
            for new in "0369aTZ -.:/@%~é".chars() {
                all.extend([format!("{before}{new}{after}"), format!("{before}{new}{old}{after}")]);
            }
        }
        all
    }

    #[test]
    fn formats_agree_with_the_jsonschema_crate() {
        let mut disagreements = Vec::new();
        for (format, examples) in FORMATS {
            let options = jsonschema::options().should_validate_formats(true);
            let theirs = options.build(&json!({"format": format})).unwrap();
            let planned = sample(format, 0, None).unwrap();
            for valid in examples.iter().copied().chain([planned.as_str()]) {
                assert!(honours(format, valid), "{format}: {valid}");
                for text in neighbours(valid) {
                    if honours(format, &text) != theirs.is_valid(&json!(text)) {
                        disagreements
                            .push(format!("{format} {text:?}: ours {}", honours(format, &text)));
                    }
                }
            }
            assert!(!honours(format, "not valid ("), "{format}");
        }
        assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
    }
}
