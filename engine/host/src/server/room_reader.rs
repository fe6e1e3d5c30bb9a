//! Reads the rooms that the session wants, one landblock at a time. That can mean building it, so it is done in the
//! background, where it holds up neither the frame nor the acknowledgements.

use std::sync::Arc;

use landfall_archive::{BlockRequest, Build, Product, Request, Source};
use landfall_jobs::{Background, BackgroundOptions, Priority, Ticket};
use landfall_space::BlockId;

use super::session::Session;
use super::sight::Rooms;

pub(super) struct RoomReader {
    source: Arc<dyn Source>,
    background: Background<Rooms>,
    reading: Option<(BlockId, Ticket)>,
}

impl RoomReader {
    pub fn new(source: Arc<dyn Source>) -> Self {
        let mut options = BackgroundOptions::new(1);
        options.capacity = 1;
        Self { source, background: Background::with_options(options), reading: None }
    }

    pub fn serve(&mut self, session: &mut Session) {
        if let Some((block, ticket)) = self.reading {
            let Some(rooms) = self.background.take(ticket) else { return };
            session.add_rooms(block, rooms.unwrap_or_default());
        }
        self.reading = session.wanted_rooms().and_then(|block| {
            let source = self.source.clone();
            let ticket = self.background.submit(Priority::default(), "read_rooms", block.raw().into(), move |cancel| {
                // Streaming meets the same failure, and reports it.
                match source.build(Request::Block(BlockRequest::near(block)), &|| cancel.is_cancelled()) {
                    Ok(Build { product: Product::Landblock { near: Some(near), .. }, .. }) => Rooms::from(&near.cells),
                    _ => Rooms::default(),
                }
            });
            Some((block, ticket.ok()?))
        });
    }
}
