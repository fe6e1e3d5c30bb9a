//! A place in all of its forms.

use crate::{error::Result, files::WorldFiles};
use landfall_space::Place;
use serde::Serialize;
use std::fmt;

#[derive(Serialize)]
pub struct Description {
    loc: String,
    cell: String,
    position: [f32; 3],
    heading: f32,
    map: Option<String>,
    ground_z: Option<f32>,
}

pub fn describe(files: &WorldFiles, text: &str) -> Result<Description> {
    let place = files.place(text)?;
    let ground_z = files.ground_height(&place);
    let place = Place { height: place.height.or(ground_z), ..place };
    Ok(Description {
        loc: place.to_string(),
        cell: place.cell.to_string(),
        position: place.position(0.0).local.to_array(),
        heading: place.heading.degrees(),
        map: place.map().map(|map| map.to_string()),
        ground_z,
    })
}

impl fmt::Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [x, y, z] = self.position;
        writeln!(f, "loc       {}\ncell      {}", self.loc, self.cell)?;
        writeln!(f, "position  {x:.3}, {y:.3}, {z:.3}\nheading   {:.1} degrees", self.heading)?;
        match (&self.map, self.ground_z) {
            (Some(map), Some(ground)) => write!(f, "map       {map}\nground    {ground:.3}"),
            (Some(map), None) => write!(f, "map       {map}\nground    none: this world has no such landblock"),
            (None, _) => write!(f, "map       none: it is indoors"),
        }
    }
}
