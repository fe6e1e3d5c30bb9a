//! Bounding spheres as struct-of-arrays, for culling several at a time.

use glam::Vec3;
use landfall_space::Sphere;
use rkyv::{Archive, Deserialize, Serialize};

use crate::{Column, Damage};

#[derive(Archive, Serialize, Deserialize, Debug, Default)]
pub struct Spheres {
    pub x: Column<f32>,
    pub y: Column<f32>,
    pub z: Column<f32>,
    pub radius: Column<f32>,
}

impl Spheres {
    pub fn new(spheres: &[Sphere]) -> Self {
        let column = |field: fn(&Sphere) -> f32| spheres.iter().map(field).collect();
        Self {
            x: column(|sphere| sphere.center.x),
            y: column(|sphere| sphere.center.y),
            z: column(|sphere| sphere.center.z),
            radius: column(|sphere| sphere.radius),
        }
    }
}

impl ArchivedSpheres {
    pub fn len(&self) -> usize {
        self.radius.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn get(&self, row: usize) -> Sphere {
        Sphere { center: Vec3::new(self.x[row], self.y[row], self.z[row]), radius: self.radius[row] }
    }

    pub(crate) fn check(&self) -> Result<(), Damage> {
        Damage::unless([self.x.len(), self.y.len(), self.z.len()] == [self.len(); 3], "spheres")
    }
}
