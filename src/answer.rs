//! The result of an operation that is chosen at run time.

use serde::Serialize;

use crate::{Converted, Facts, Helper, Inspected, Text, Usage, Warning};

/// The result of [`Glovebox::run`](crate::Glovebox::run). As JSON it is just its content.
#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Answer {
    /// From `convert` or `sanitize`.
    Files(Converted),
    /// From `inspect`.
    Facts(Inspected),
    /// From `text`.
    Text(Text),
}

impl Answer {
    /// What the input is.
    pub fn facts(&self) -> &Facts {
        let (Self::Files(Converted { facts, .. })
        | Self::Facts(Inspected { facts, .. })
        | Self::Text(Text { facts, .. })) = self;
        facts
    }

    /// What was wrong, short of failure.
    pub fn warnings(&self) -> &[Warning] {
        let (Self::Files(Converted { warnings, .. })
        | Self::Facts(Inspected { warnings, .. })
        | Self::Text(Text { warnings, .. })) = self;
        warnings
    }

    /// The same, for a front end to put into its own terms.
    pub fn warnings_mut(&mut self) -> &mut [Warning] {
        let (Self::Files(Converted { warnings, .. })
        | Self::Facts(Inspected { warnings, .. })
        | Self::Text(Text { warnings, .. })) = self;
        warnings
    }

    /// The helpers that ran.
    pub fn helpers(&self) -> &[Helper] {
        let (Self::Files(Converted { helpers, .. })
        | Self::Facts(Inspected { helpers, .. })
        | Self::Text(Text { helpers, .. })) = self;
        helpers
    }

    /// What the workers used, and the layers that confined them.
    pub fn usage(&self) -> &Usage {
        let (Self::Files(Converted { usage, .. })
        | Self::Facts(Inspected { usage, .. })
        | Self::Text(Text { usage, .. })) = self;
        usage
    }
}
