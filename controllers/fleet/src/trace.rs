//! Keeps a roll-out in one trace, although it spans many reconciles and may outlive the process.

use std::collections::HashMap;

use fitout_sdk::names::TRACEPARENT;
use opentelemetry::propagation::TextMapPropagator;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use tracing::Span;
use tracing_opentelemetry::OpenTelemetrySpanExt;

use crate::decision::Revision;

/// The current span as a `traceparent`, if traces are on.
pub fn current() -> Option<String> {
    let mut carrier = HashMap::new();
    TraceContextPropagator::new().inject_context(&Span::current().context(), &mut carrier);
    carrier.remove(TRACEPARENT)
}

/// The span for changing some children, under the reconcile in which the attempt began.
pub fn step(traceparent: Option<&str>, revision: &Revision, wave: Option<&str>) -> Span {
    let span = tracing::info_span!("roll out", %revision, wave);
    if let Some(traceparent) = traceparent {
        let carrier = HashMap::from([(TRACEPARENT.to_owned(), traceparent.to_owned())]);
        // This fails only where traces are off.
        let _ = span.set_parent(TraceContextPropagator::new().extract(&carrier));
    }
    span
}
