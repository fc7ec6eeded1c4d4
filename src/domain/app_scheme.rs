//! The URL scheme that opens a merchant's own app, such as `myapp://`.

/// A browser acts on these by itself, and some of them run or read things.
const NOT_AN_APP: &[&str] = &[
    "about",
    "blob",
    "content",
    "data",
    "file",
    "filesystem",
    "ftp",
    "http",
    "https",
    "intent",
    "javascript",
    "vbscript",
    "ws",
    "wss",
];
const MAX_CHARS: usize = 64;

/// The scheme's name in lower case, from `myapp` or `myapp://`.
pub(crate) fn parse(text: &str) -> Result<String, &'static str> {
    let name = text
        .strip_suffix("://")
        .unwrap_or(text)
        .to_ascii_lowercase();
    let is_scheme = name.len() <= MAX_CHARS
        && name.starts_with(|first: char| first.is_ascii_alphabetic())
        && (name.chars()).all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c));
    (is_scheme && !NOT_AN_APP.contains(&name.as_str()))
        .then_some(name)
        .ok_or("must be your app's own URL scheme, such as myapp://")
}
