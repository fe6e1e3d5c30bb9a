//! The systems that streaming publishes to and retires from.

use landfall_world::{Gpu, Live, Plugins, Scripts, World};

/// Borrowed for one call. Streaming keeps none of it.
pub struct Owners<'a> {
    pub world: &'a mut World,
    pub scripts: &'a mut Scripts,
    pub plugins: &'a mut Plugins,
    pub live: &'a mut Live,
    pub gpu: &'a mut dyn Gpu,
}
