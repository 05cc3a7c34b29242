//! One error type, which knows what the runtime should do next.

use std::{fmt, time::Duration};

use kube::core::Status;

use super::reason::Reason;

/// The result of anything a controller does.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an object is not ready. It becomes the object's conditions, a log line and an Event.
///
/// The message should name the object, the cause and the remedy.
///
/// ```
/// use fitout_sdk::{Error, Reason};
///
/// let error = Error::stalled(Reason::INVALID_SPEC, "spec.host has a scheme; give the bare host name");
/// assert!(error.is_stalled());
/// ```
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    class: Class,
    reason: Reason,
    message: String,
    retry_after: Option<Duration>,
    answer: Option<Box<Status>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Class {
    Waiting,
    Retry,
    /// Reported as `Stalled`, but retried with backoff, because no watch would see the fix, such as a new RoleBinding.
    Refused,
    Stalled,
    Superseded,
}

impl Error {
    /// A fault that may pass by itself. It is tried again with backoff.
    pub fn retry(reason: Reason, message: impl Into<String>) -> Self {
        Self::new(Class::Retry, reason, message)
    }

    /// A fault that only the user can mend. It is tried again on a change, and every five minutes.
    pub fn stalled(reason: Reason, message: impl Into<String>) -> Self {
        Self::new(Class::Stalled, reason, message)
    }

    /// No fault: the object waits for something that was read as input, or for a time. Nothing is polled.
    pub fn waiting(reason: Reason, message: impl Into<String>) -> Self {
        Self::new(Class::Waiting, reason, message)
    }

    pub(crate) fn new(class: Class, reason: Reason, message: impl Into<String>) -> Self {
        Self { class, reason, message: message.into(), retry_after: None, answer: None }
    }

    /// Tries again after this long, as a server's `Retry-After` asks, instead of at the usual time.
    #[must_use]
    pub fn retry_after(mut self, delay: Duration) -> Self {
        self.retry_after = Some(delay);
        self
    }

    /// Puts the place or object that the error is about in front of its message.
    #[must_use]
    pub fn about(mut self, subject: impl fmt::Display) -> Self {
        self.message = format!("{subject}: {}", self.message);
        self
    }

    /// Adds a sentence that says how to mend it.
    #[must_use]
    pub fn remedy(mut self, remedy: impl fmt::Display) -> Self {
        self.message = format!("{}. {remedy}", self.message.trim_end_matches('.'));
        self
    }

    /// The gravest of several errors, with the messages of the next few. `None` if there are none.
    pub fn gravest(errors: impl IntoIterator<Item = Error>) -> Option<Self> {
        const SHOWN: usize = 3;
        let mut errors: Vec<Self> = errors.into_iter().collect();
        errors.sort_by_key(|error| std::cmp::Reverse(error.class));
        let mut gravest = errors.first()?.clone();
        if gravest.class == Class::Stalled && errors.iter().any(Self::backs_off) {
            gravest.class = Class::Refused;
        }
        let mut messages: Vec<&str> = errors.iter().map(|error| error.message.trim_end_matches('.')).collect();
        messages.dedup();
        let more = messages.len().saturating_sub(SHOWN);
        messages.truncate(SHOWN);
        gravest.message = messages.join("; ");
        if more > 0 {
            gravest.message += &format!("; and {more} more");
        }
        Some(gravest)
    }

    /// The reason shown in the conditions.
    pub fn reason(&self) -> Reason {
        self.reason
    }

    /// Whether only the user can mend it.
    pub fn is_stalled(&self) -> bool {
        matches!(self.class, Class::Refused | Class::Stalled)
    }

    /// The HTTP status, if this is an API server's answer.
    pub fn code(&self) -> Option<u16> {
        self.answer.as_ref().map(|answer| answer.code)
    }

    /// Whether a create was refused because the object is there. Any other 409, such as a quota's, has created nothing.
    pub fn is_already_exists(&self) -> bool {
        self.answer.as_ref().is_some_and(|answer| answer.is_already_exists())
    }

    /// What was read has changed meanwhile. The work starts over at once, and the conditions stay as they are.
    pub(crate) fn superseded() -> Self {
        Self::new(Class::Superseded, Reason::PROGRESSING, "its inputs changed meanwhile")
    }

    pub(crate) fn panicked() -> Self {
        Self::retry(Reason::INTERNAL_ERROR, "the controller panicked. Its log says where")
    }

    pub(crate) fn is_superseded(&self) -> bool {
        self.class == Class::Superseded
    }

    pub(crate) fn class(&self) -> Class {
        self.class
    }

    pub(crate) fn backs_off(&self) -> bool {
        matches!(self.class, Class::Retry | Class::Refused)
    }

    pub(crate) fn delay(&self) -> Option<Duration> {
        self.retry_after
    }

    pub(crate) fn answer(&self) -> Option<&Status> {
        self.answer.as_deref()
    }

    pub(crate) fn map_message(mut self, change: impl FnOnce(&str) -> String) -> Self {
        self.message = change(&self.message);
        self
    }

    pub(crate) fn from_answer(answer: Status) -> Self {
        let text = answer.message.as_str();
        // Server-side apply reports an unknown field, a malformed quantity or too large an object as an internal error.
        let signs =
            ["failed to create typed patch object", "failed to convert new object", "too large", "larger than max"];
        let malformed = signs.iter().any(|sign| text.contains(sign)) && !text.contains("conversion webhook");
        let mut error = match answer.code {
            401 => Self::retry(Reason::CLUSTER_UNREACHABLE, "the API server rejected the credentials"),
            403 => Self::new(Class::Refused, Reason::FORBIDDEN, text),
            400 | 422 if text.contains("denied") => Self::new(Class::Refused, Reason::REJECTED, text),
            400 | 405 | 413 | 415 | 422 => Self::stalled(Reason::REJECTED, text),
            500 if malformed => Self::stalled(Reason::REJECTED, text),
            code => Self::retry(Reason::API_ERROR, format!("the API server answered {code}: {text}")),
        };
        let asked = answer.details.as_ref().map_or(0, |details| details.retry_after_seconds);
        error.retry_after = (asked > 0).then(|| Duration::from_secs(asked.min(300).into()));
        error.answer = Some(Box::new(answer));
        error
    }
}

impl From<kube::Error> for Error {
    fn from(error: kube::Error) -> Self {
        let unreachable = |cause: &(dyn std::error::Error + 'static)| {
            Self::retry(Reason::CLUSTER_UNREACHABLE, format!("no answer from the API server: {}", root_cause(cause)))
        };
        match error {
            kube::Error::Api(answer) => Self::from_answer(*answer),
            kube::Error::Service(cause) => match cause.downcast::<Self>() {
                Ok(own) => *own,
                Err(cause) => unreachable(&*cause),
            },
            // Both of these quote what they could not read, which may be a secret.
            kube::Error::SerdeError(_) => Self::retry(Reason::API_ERROR, "the API server's answer cannot be decoded"),
            kube::Error::Auth(_) => {
                Self::retry(Reason::CLUSTER_UNREACHABLE, "the kubeconfig's credentials could not be obtained")
            }
            other => unreachable(&other),
        }
    }
}

pub(crate) fn root_cause(mut error: &(dyn std::error::Error + 'static)) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}
