//! A [`Router`] from named arguments, which are the flags of `route serve` that set one up.

use std::sync::LazyLock;

use clap::Args;
use falsum_commands::route::Router;
use falsum_evidence::Result;

use super::{Call, Command};
use crate::args::serve::RouterArgs;

static FLAGS: LazyLock<clap::Command> = LazyLock::new(|| {
    let mut flags = RouterArgs::augment_args(clap::Command::new("Router"));
    flags.build();
    flags
});

/// What [`Call::load_router`] takes.
pub fn describe_router() -> Command {
    Command::of(FLAGS.get_name().into(), &FLAGS)
}

impl Call {
    /// Loads the router that the arguments describe.
    pub fn load_router(self) -> Result<Router> {
        let RouterArgs { threads, router } = self.fill(&describe_router(), &FLAGS, &[])?;
        let (policy, options) = router.read(threads.map(Into::into))?;
        Router::load_with(policy, &options)
    }
}
