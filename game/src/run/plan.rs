//! Everything that a pass over a route needs, read and checked before it begins.

use crate::{
    cli::{ClockChoice, GpuChoice, RunArguments},
    connect,
    error::{Error, OrBadInput, Result},
    files::WorldFiles,
};
use landfall_archive::Cache;
use landfall_builder::Builder;
use landfall_host::{Login, check_chat};
use landfall_profiles::{CrowdStep, Destination, NamedPlace, Profile, RecordId, Route, Step, TextFile};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::{path::Path, sync::Arc};

/// The text of the files that the command line names. They are read once, and replays get this copy, so a pipe serves
/// as well as a file and an edit during the run changes nothing.
#[derive(Default, Serialize, Deserialize)]
pub struct InputTexts {
    /// `None` for a built-in route.
    pub route: Option<String>,
    pub profile: Option<String>,
}

impl InputTexts {
    pub fn read(arguments: &RunArguments) -> Result<Self> {
        let read = |path: &Path| TextFile::read(path).map(|file| file.text().to_owned()).or_bad_input();
        let route = match &arguments.route {
            // A built-in name wins, so that a stray file cannot change what the gate plays. `./tour` names the file.
            name if built_in(name).is_some() => None,
            path if path.exists() => Some(read(path)?),
            name => {
                let (name, built_in) = (name.display(), Route::built_in_names().collect::<Vec<_>>().join(", "));
                let cause = format!("`{name}` is neither a file nor one of the built-in routes: {built_in}");
                return Err(Error::bad_input(cause));
            }
        };
        Ok(Self { route, profile: arguments.engine.profile.as_deref().map(read).transpose()? })
    }

    pub fn parse(&self, arguments: &RunArguments) -> Result<(Route, Profile)> {
        let file = |path: &Path, text: &str| TextFile::new(&path.display().to_string(), text);
        let route = match &self.route {
            Some(text) => Route::from_file(file(&arguments.route, text)).or_bad_input()?,
            None => built_in(&arguments.route).expect("any other route has a text"),
        };
        let profile = match arguments.engine.profile.as_ref().zip(self.profile.as_ref()) {
            Some((path, text)) => Profile::from_file(&file(path, text)).or_bad_input()?,
            None => Profile::default(),
        };
        Ok((route, profile))
    }
}

fn built_in(name: &Path) -> Option<Route> {
    name.to_str().and_then(Route::built_in)
}

/// Where a route begins.
pub(super) enum Start {
    Offline(NamedPlace),
    /// Wherever the server has the character.
    Server(Login),
}

pub(super) struct Plan<'a> {
    pub arguments: &'a RunArguments,
    pub route: Route,
    pub profile: Profile,
    pub gpu: GpuChoice,
    pub files: WorldFiles,
    pub source: Arc<Cache<Builder>>,
    pub start: Start,
    /// Each destination of the route, by the route's own text for it.
    places: FxHashMap<String, NamedPlace>,
}

impl<'a> Plan<'a> {
    /// It opens the world last, so that bad input is refused before the demo takes seconds to generate.
    pub fn new(
        arguments: &'a RunArguments,
        texts: &InputTexts,
        open_world: impl FnOnce() -> Result<WorldFiles>,
    ) -> Result<Self> {
        let (mut route, profile) = texts.parse(arguments)?;
        let profile = arguments.engine.override_radii(profile)?;
        let login = connect::login(&arguments.server)?;
        if login.is_some() {
            check_for_server(arguments, &route)?;
            route.start = None;
        }
        if arguments.replays > Some(1) && arguments.clock == ClockChoice::Real {
            return Err(Error::bad_input(
                "--replays needs the virtual clock, under which every replay does the same work",
            ));
        }
        let gpu = match (arguments.gpu, takes_shots(&route)) {
            (Some(GpuChoice::None), true) => {
                return Err(Error::bad_input("the route takes a shot, and `--gpu none` draws nothing: leave it out"));
            }
            (Some(GpuChoice::Auto), _) | (None, true) => GpuChoice::Auto,
            (_, false) => GpuChoice::None,
        };
        let files = open_world()?;
        let places = find_places(&route, texts.route.is_none(), &files)?;
        check_crowds(&route, &files)?;
        let start = match (login, &arguments.at, &route.start) {
            (Some(login), ..) => Start::Server(login),
            (None, Some(text), _) => Start::Offline(NamedPlace { name: text.clone(), place: files.place(text)? }),
            (None, None, Some(start)) => Start::Offline(places[start.text()].clone()),
            (None, None, None) => {
                let route = arguments.route.display();
                return Err(Error::bad_input(format!("{route} has no `start`: add one, or give --at or --server")));
            }
        };
        Ok(Self { arguments, route, source: files.source(&profile), profile, gpu, files, start, places })
    }

    pub fn takes_shots(&self) -> bool {
        takes_shots(&self.route)
    }

    pub fn shot_names(&self) -> impl Iterator<Item = &str> {
        self.route.steps.iter().filter_map(|step| if let Step::Shot { name } = step { Some(&**name) } else { None })
    }

    pub fn place(&self, destination: &Destination) -> &NamedPlace {
        &self.places[destination.text()]
    }
}

/// Refuses what cannot be done on a server, before anything is sent to it.
fn check_for_server(arguments: &RunArguments, route: &Route) -> Result<()> {
    if arguments.clock == ClockChoice::Virtual || arguments.replays > Some(1) {
        return Err(Error::bad_input(
            "a server keeps real time, so --server allows neither --replays nor the virtual clock",
        ));
    }
    for (number, step) in (1..).zip(&route.steps) {
        let cause = match step {
            Step::Crowd(_) => "a server makes no crowd on request".to_owned(),
            Step::Fly { .. } => "there is no flying on a server".to_owned(),
            Step::Say { text } if let Err(error) = check_chat(text) => error.to_string(),
            _ => continue,
        };
        return Err(Error::bad_input(format!(
            "{}: step {number}, `{}`: {cause}",
            arguments.route.display(),
            step.verb()
        )));
    }
    Ok(())
}

fn takes_shots(route: &Route) -> bool {
    route.steps.iter().any(|step| matches!(step, Step::Shot { .. }))
}

/// A crowd whose records are missing would stand still or not be seen, and its frames would measure nothing.
fn check_crowds(route: &Route, files: &WorldFiles) -> Result<()> {
    for step in &route.steps {
        let &Step::Crowd(CrowdStep { count: 1.., setup, motions, .. }) = step else { continue };
        let lacking = match (setup, motions) {
            (Some(RecordId(id)), _) if !files.data().has_model(id) => format!("the model 0x{id}"),
            (_, Some(RecordId(id))) if !files.dats().contains(id).or_bad_input()? => format!("the motion table 0x{id}"),
            (None, _) if files.data().population().player.is_none() => "a model of a person".to_owned(),
            _ => continue,
        };
        return Err(Error::bad_input(format!("the route's crowd needs {lacking}, which {files} lacks")));
    }
    Ok(())
}

/// A built-in route names places of the demo. In a world that lacks them, it visits that world's own places in order.
fn find_places(route: &Route, is_built_in: bool, files: &WorldFiles) -> Result<FxHashMap<String, NamedPlace>> {
    let data = files.data();
    let needs_substitutes = is_built_in && route.destinations().any(|to| data.find(to.text()).is_err());
    let mut substitutes = data.places().iter().cycle();
    let mut places = FxHashMap::default();
    for destination in route.destinations() {
        let text = destination.text();
        if places.contains_key(text) {
            continue;
        }
        let named_place = if needs_substitutes {
            substitutes.next().cloned().ok_or_else(|| Error::bad_input("this world has no land to visit"))?
        } else {
            let place = data.find(text).map_err(|cause| route.error_at(destination, cause)).or_bad_input()?;
            NamedPlace { name: text.to_owned(), place }
        };
        places.insert(text.to_owned(), named_place);
    }
    Ok(places)
}
