//! Messages for Slack's incoming webhooks, in which all text stays text.

use serde_json::{Value, json};

/// A paragraph of a message.
pub enum Part {
    /// In bold.
    Heading(String),
    /// As it is.
    Text(String),
    /// In a box, to be copied.
    Code(String),
}

/// Escapes the three characters that mentions and links are made of.
pub fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// A message of rich text, whose text elements Slack does not parse. Notifications show `summary`.
pub fn message(summary: &str, parts: impl IntoIterator<Item = Part>) -> Value {
    let block = |part| {
        let (kind, element) = match part {
            Part::Heading(text) => {
                ("rich_text_section", json!({"type": "text", "text": text, "style": {"bold": true}}))
            }
            Part::Text(text) => ("rich_text_section", json!({"type": "text", "text": text})),
            Part::Code(text) => ("rich_text_preformatted", json!({"type": "text", "text": text})),
        };
        json!({"type": "rich_text", "elements": [{"type": kind, "elements": [element]}]})
    };
    json!({
        "text": escape(summary),
        "mrkdwn": false,
        "unfurl_links": false,
        "unfurl_media": false,
        "blocks": Vec::from_iter(parts.into_iter().map(block)),
    })
}
