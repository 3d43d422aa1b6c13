//! The three kinds of model through their public interface.

mod folders;
mod pretrained;
mod reference;

use falsum_models::{Device, Runtime};

fn uncached() -> Runtime {
    Runtime { device: Device::Cpu, cache: false, ..Runtime::default() }
}
