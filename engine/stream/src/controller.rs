//! Decides which tier each landblock should have, and whether a build is still wanted. It changes no owner.

use landfall_archive::{BlockRequest, BuildKind, CellScope, Generation};
use landfall_space::BlockId;
use landfall_world::{BlockMap, Tier};

use crate::window::StreamingWindow;

/// How far along one layer of a landblock is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    Building,
    /// Its build is here, and no owner holds any of it yet.
    Queued,
    Publishing,
    Ready,
    /// The files have no such landblock.
    Absent,
    /// Its build was refused, or failed too often. It is tried again when the window moves, if it is then within the
    /// Near radius.
    Failed,
}

impl Progress {
    fn is_held(self) -> bool {
        matches!(self, Self::Publishing | Self::Ready)
    }

    fn advance(&mut self, from: Self, to: Self) {
        if *self == from {
            *self = to;
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BlockStatus {
    pub generation: Generation,
    pub terrain: Progress,
    /// `None` while the block is wanted Far.
    pub near: Option<Progress>,
}

/// A publication goes on only while its token is valid. A block has at most one valid token, so replacing or removing
/// it stops the publication at once, in whichever lane it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct PublishToken {
    pub block: BlockId,
    pub tier: Tier,
    serial: u64,
}

/// How much of a block is removed. The value is the number of layers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    /// A demotion.
    Near = 1,
    Full = 2,
}

/// What has to happen next for a block of the window to get its tier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NextAction {
    /// The same block of an older generation has to be detached.
    DetachOlder,
    Build(BlockRequest),
}

/// The work that follows from removing a block or its Near layer.
pub(crate) struct Removal {
    /// The layers that owners hold, and that have to be retired.
    pub held: Option<Scope>,
    /// The builds to cancel.
    pub unwanted: [Option<BlockRequest>; 3],
}

struct Row {
    status: BlockStatus,
    token: Option<PublishToken>,
}

pub(crate) struct Controller {
    generation: Generation,
    /// The destination's block, from which this generation's blocks are placed. Unknown until login.
    origin: Option<BlockId>,
    /// Which cells of that block are built. An indoor destination may be any of them.
    origin_cells: CellScope,
    window: Option<StreamingWindow>,
    rows: BlockMap<Row>,
    tokens: u64,
    /// A cursor into the window: the blocks before this index need nothing.
    pub request_cursor: u32,
    /// A cursor into `rows`: those from this index on are still wanted. It counts down, so that removing a row skips
    /// none.
    pub detach_cursor: usize,
}

impl Default for Controller {
    fn default() -> Self {
        let (generation, origin, window, tokens, request_cursor, detach_cursor) = Default::default();
        Self {
            rows: BlockMap::for_window(),
            generation,
            origin,
            origin_cells: CellScope::FromOutdoors,
            window,
            tokens,
            request_cursor,
            detach_cursor,
        }
    }
}

impl Controller {
    pub fn generation(&self) -> Generation {
        self.generation
    }

    pub fn origin(&self) -> Option<BlockId> {
        self.origin
    }

    pub fn window(&self) -> Option<StreamingWindow> {
        self.window
    }

    pub fn status(&self, block: BlockId) -> Option<BlockStatus> {
        self.current(block).map(|row| row.status)
    }

    pub fn statuses(&self) -> impl Iterator<Item = (BlockId, BlockStatus)> {
        self.rows.iter().map(|(block, row)| (block, row.status))
    }

    fn current(&self, block: BlockId) -> Option<&Row> {
        self.rows.get(block).filter(|row| row.status.generation == self.generation)
    }

    /// Makes every block, build and token so far stale.
    pub fn begin(&mut self, window: StreamingWindow) -> Generation {
        self.generation = self.generation.next();
        self.origin = Some(window.center);
        self.origin_cells = if window.is_alone() { CellScope::All } else { CellScope::FromOutdoors };
        self.set_window(Some(window));
        self.generation
    }

    pub fn set_window(&mut self, window: Option<StreamingWindow>) {
        (self.window, self.request_cursor, self.detach_cursor) = (window, 0, self.rows.len());
    }

    pub fn need(&self, block: BlockId) -> Option<NextAction> {
        let kind = match (self.rows.get(block).map(|row| row.status), self.window?.wants(block)?) {
            (Some(status), _) if status.generation != self.generation => return Some(NextAction::DetachOlder),
            (None, Tier::Far) => BuildKind::Far,
            (None, Tier::Near) => BuildKind::Near,
            (Some(BlockStatus { near: None | Some(Progress::Failed), .. }), Tier::Near) => BuildKind::Promote,
            (Some(_), _) => return None,
        };
        self.request(block, kind).map(NextAction::Build)
    }

    fn request(&self, block: BlockId, kind: BuildKind) -> Option<BlockRequest> {
        let cells = if self.origin == Some(block) { self.origin_cells } else { CellScope::FromOutdoors };
        Some(BlockRequest { block, kind, cells, generation: self.generation, origin: self.origin? })
    }

    /// Notes that a build which [`Self::need`] named has been asked for.
    pub fn requested(&mut self, request: BlockRequest) {
        let status = BlockStatus { generation: request.generation, terrain: Progress::Building, near: None };
        let row = self.rows.get_or_insert_with(request.block, || Row { status, token: None });
        if request.kind != BuildKind::Far {
            row.status.near = Some(Progress::Building);
        }
    }

    /// Whether a block within the Near radius waits for this build. The player cannot walk into the block without it,
    /// so a build that fails is retried for as long as it is wanted.
    pub fn depends_on(&self, request: BlockRequest) -> bool {
        request.kind != BuildKind::Far
            && self.window.and_then(|window| window.wants(request.block)) == Some(Tier::Near)
            && self.status(request.block).is_some_and(|status| status.near == Some(Progress::Building))
    }

    /// Records the result of a build: `Queued` if it holds a landblock, else `Absent` or `Failed`. Returns the tier
    /// that was waiting for it, and `None` for a stale or duplicate result.
    pub fn record_result(&mut self, request: BlockRequest, result: Progress) -> Option<Tier> {
        if self.request(request.block, request.kind) != Some(request) {
            return None;
        }
        let status = &mut self.rows.get_mut(request.block)?.status;
        let tier = match (request.kind, status.terrain, status.near) {
            _ if status.generation != request.generation => return None,
            (BuildKind::Near | BuildKind::Promote, _, Some(Progress::Building)) => Tier::Near,
            // Only the Near layer has failed. The terrain has a separate build, which is still pending.
            (BuildKind::Promote, ..) if result == Progress::Failed => return None,
            (_, Progress::Building, _) => Tier::Far,
            _ => return None,
        };
        if tier == Tier::Near {
            status.near = Some(result);
        }
        if result == Progress::Queued {
            status.terrain.advance(Progress::Failed, result);
            status.terrain.advance(Progress::Absent, result);
        }
        if (request.kind, result) != (BuildKind::Promote, Progress::Failed) {
            status.terrain.advance(Progress::Building, result);
        }
        Some(tier)
    }

    /// Makes the token for a new publication, which invalidates any earlier one of the block. The new publication skips
    /// what the earlier one has done.
    pub fn new_token(&mut self, block: BlockId, tier: Tier) -> PublishToken {
        self.tokens += 1;
        let token = PublishToken { block, tier, serial: self.tokens };
        self.row(block).token = Some(token);
        token
    }

    pub fn is_valid(&self, token: PublishToken) -> bool {
        self.current(token.block).is_some_and(|row| row.token == Some(token))
    }

    /// Notes that owners may now hold part of the token's layers.
    pub fn adopted(&mut self, token: PublishToken) {
        let status = &mut self.row(token.block).status;
        status.terrain.advance(Progress::Queued, Progress::Publishing);
        if token.tier == Tier::Near {
            status.near = Some(Progress::Publishing);
        }
    }

    pub fn terrain_shown(&mut self, block: BlockId) {
        self.row(block).status.terrain = Progress::Ready;
    }

    pub fn near_shown(&mut self, block: BlockId) {
        self.row(block).status.near = Some(Progress::Ready);
    }

    fn row(&mut self, block: BlockId) -> &mut Row {
        self.rows.get_mut(block).expect("a block with a build or a token has a row")
    }

    /// The block in a row, and how much of it is no longer wanted.
    pub fn unwanted_at(&self, row: usize) -> Option<(BlockId, Scope)> {
        let (block, Row { status, .. }) = self.rows.at(row)?;
        let allowed = self.window.filter(|_| status.generation == self.generation).and_then(|w| w.allows(block));
        let scope = match (allowed, status.near) {
            (None, _) => Scope::Full,
            // Terrain that is still being published along with its Near layer has never been shown. Both go, and the
            // terrain is asked for again.
            (Some(Tier::Far), Some(Progress::Queued | Progress::Publishing)) if status.terrain != Progress::Ready => {
                Scope::Full
            }
            (Some(Tier::Far), Some(_)) => Scope::Near,
            (Some(_), _) => return None,
        };
        Some((block, scope))
    }

    pub fn remove(&mut self, block: BlockId, scope: Scope) -> Removal {
        let status = self.row(block).status;
        let is_current = status.generation == self.generation;
        let (held, unwanted) = match scope {
            Scope::Full => {
                self.rows.remove(block);
                self.detach_cursor = self.detach_cursor.min(self.rows.len());
                if is_current && self.need(block).is_some() {
                    self.request_cursor = 0;
                }
                (status.terrain.is_held(), [true; 3])
            }
            Scope::Near => {
                let row = self.row(block);
                row.status.near = None;
                row.token.take_if(|token| token.tier == Tier::Near);
                // A Near build that is also the only source of the terrain is still wanted for that.
                (status.near.is_some_and(Progress::is_held), [false, status.terrain != Progress::Building, true])
            }
        };
        let kinds = [BuildKind::Far, BuildKind::Near, BuildKind::Promote];
        let request = |index: usize| self.request(block, kinds[index]).filter(|_| is_current && unwanted[index]);
        Removal { held: held.then_some(scope), unwanted: std::array::from_fn(request) }
    }

    /// Whether the block has the tier that the window wants, or never will.
    pub fn is_finished(&self, block: BlockId) -> bool {
        let Some(status) = self.status(block) else { return false };
        match self.window.and_then(|window| window.wants(block)) {
            Some(Tier::Near) => matches!(status.near, Some(Progress::Ready | Progress::Absent)),
            _ => matches!(status.terrain, Progress::Ready | Progress::Absent | Progress::Failed),
        }
    }
}
