//! How long an answer each MCP client accepts before it truncates the answer or moves it to a file.

/// The limit for a client that is not in [`KNOWN_CLIENTS`].
pub const DEFAULT_ANSWER_CHARS: usize = 50_000;

/// The largest `anthropic/maxResultSizeChars` that Claude Code accepts.
pub const MAX_DECLARED_CHARS: usize = 500_000;

/// The start of a client's `clientInfo.name`, and its limit in characters.
const KNOWN_CLIENTS: &[(&str, usize)] = &[("claude-code", 50_000), ("gemini-cli", 40_000), ("hermes-agent", 50_000)];

/// Returns the limit of a known client.
pub fn answer_chars(client_name: &str) -> Option<usize> {
    let name = client_name.to_ascii_lowercase().replace([' ', '_'], "-");
    KNOWN_CLIENTS.iter().find(|(start, _)| name.starts_with(start)).map(|&(_, chars)| chars)
}
