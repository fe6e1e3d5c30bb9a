//! The ids by which records name one another. Zero means "none".

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};
use std::fmt;

macro_rules! record_ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable, Serialize, Deserialize)]
        #[repr(transparent)]
        pub struct $name(pub u32);

        impl $name {
            /// The id, unless it is the zero that stands for "none".
            pub fn some(self) -> Option<Self> {
                (self.0 != 0).then_some(self)
            }
        }

        impl From<$name> for u32 {
            fn from(id: $name) -> u32 {
                id.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                write!(f, "{:08X}", self.0)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                write!(f, "{}({self})", stringify!($name))
            }
        }
    )*};
}

record_ids! {
    /// A mesh.
    GfxObjId,
    /// A rigid assembly of meshes.
    SetupId,
    /// A mesh or an assembly; the top byte says which.
    ModelId,
    /// A sequence of poses.
    AnimationId,
    /// Which animations play for each command.
    MotionTableId,
    /// A table of colours.
    PaletteId,
    /// A list of palettes.
    PaletteSetId,
    /// One texture in its several resolutions.
    SurfaceTextureId,
    /// One image.
    RenderSurfaceId,
    /// A material.
    SurfaceId,
    /// A sound's samples.
    WaveId,
    /// A set of room shapes.
    EnvironmentId,
    /// A mesh's levels of detail.
    DegradeId,
    /// A set of procedural scenery.
    SceneId,
    /// Sounds by occasion.
    SoundTableId,
    /// A particle emitter.
    EmitterId,
    /// A timed list of effects.
    ScriptId,
    /// Scripts by occasion.
    ScriptTableId,
}

impl ModelId {
    /// The mesh that this names, if it names one.
    pub fn as_gfx_obj(self) -> Option<GfxObjId> {
        (self.0 >> 24 == 0x01).then_some(GfxObjId(self.0))
    }

    /// The assembly that this names, if it names one.
    pub fn as_setup(self) -> Option<SetupId> {
        (self.0 >> 24 == 0x02).then_some(SetupId(self.0))
    }
}

impl From<GfxObjId> for ModelId {
    fn from(id: GfxObjId) -> Self {
        Self(id.0)
    }
}

impl From<SetupId> for ModelId {
    fn from(id: SetupId) -> Self {
        Self(id.0)
    }
}
