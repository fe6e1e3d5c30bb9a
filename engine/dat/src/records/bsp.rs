//! BSP trees, held flat so that neither reading nor dropping a deep one recurses.

use crate::codec::{Codec, Result};
use crate::{Damage, TREE_DEPTH_MAX};
use landfall_space::{Plane, Sphere};
use std::fmt;

/// The four letters that start a node. They say which children follow: see [`Self::children`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BspTag(pub [u8; 4]);

impl BspTag {
    pub const LEAF: Self = Self(*b"LEAF");
    /// A split with both children that lists a building's openings.
    pub const PORTAL: Self = Self(*b"PORT");
    /// A split with both children, as physics trees have.
    pub const BOTH: Self = Self(*b"BPnN");
    /// A split with a positive child alone, as cell trees have.
    pub const POSITIVE: Self = Self(*b"BPnn");
    /// The childless split that ends a cell tree. Its plane is a wall like the others.
    pub const LAST_WALL: Self = Self(*b"BPFL");
    /// A childless split that lists polygons to draw.
    pub const POLYGONS: Self = Self(*b"BpIn");

    /// Whether a positive and a negative child follow.
    pub fn children(self) -> (bool, bool) {
        match &self.0 {
            b"PORT" | b"BPIN" | b"BPnN" => (true, true),
            b"BPnn" | b"BPIn" => (true, false),
            b"BpIN" | b"BpnN" => (false, true),
            _ => (false, false),
        }
    }
}

impl Default for BspTag {
    fn default() -> Self {
        Self::LEAF
    }
}

impl fmt::Debug for BspTag {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.0.escape_ascii())
    }
}

plain! {
    /// An opening in a building's shell.
    #[derive(Copy)]
    pub struct PortalRef {
        /// The key of its drawing polygon.
        pub polygon: u16,
        /// Its index among the building's portals.
        pub portal: u16,
    }
}

/// A node of any of the three kinds of tree. What its kind does not store keeps its default.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BspNode {
    pub tag: BspTag,
    /// In splits. It may be uninitialised where there is nothing to divide.
    pub plane: Plane,
    /// The index of the child on the positive side of the plane. A parsed tree has children after their parent.
    pub positive: Option<u32>,
    pub negative: Option<u32>,
    /// In physics nodes and drawing splits: bounds the polygons beneath, if there are any.
    pub sphere: Sphere,
    /// In physics leaves and drawing splits: polygon keys.
    pub polygons: Vec<u16>,
    /// In drawing nodes tagged [`BspTag::PORTAL`].
    pub portals: Vec<PortalRef>,
    pub leaf_index: i32,
    /// In physics leaves: whether the leaf is inside matter.
    pub is_solid: bool,
}

/// A tree, with its root first.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BspTree {
    pub nodes: Vec<BspNode>,
}

/// What a tree is for. Its place in the record says so, and that decides which fields its nodes store.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum TreeKind {
    Cell,
    Physics,
    Drawing,
}

impl BspTree {
    /// The tree with `root` above the given subtrees, which must be those that its tag calls for.
    pub fn join(root: BspNode, positive: Option<Self>, negative: Option<Self>) -> Self {
        let mut nodes = vec![root];
        let mut append = |subtree: Self| {
            let base = nodes.len() as u32;
            let shift = |child: Option<u32>| child.map(|index| index + base);
            let moved =
                |node: BspNode| BspNode { positive: shift(node.positive), negative: shift(node.negative), ..node };
            nodes.extend(subtree.nodes.into_iter().map(moved));
            base
        };
        let children = (positive.map(&mut append), negative.map(&mut append));
        (nodes[0].positive, nodes[0].negative) = children;
        Self { nodes }
    }

    /// A drawing tree of one node that lists every polygon.
    pub fn unsplit(sphere: Sphere, polygons: Vec<u16>) -> Self {
        Self { nodes: vec![BspNode { tag: BspTag::POLYGONS, sphere, polygons, ..BspNode::default() }] }
    }

    /// The cell tree of the convex volume whose walls face inwards.
    pub fn convex(walls: &[Plane]) -> Self {
        let node = |(next, &plane): (u32, &Plane)| {
            let positive = (next as usize != walls.len()).then_some(next);
            let tag = if positive.is_some() { BspTag::POSITIVE } else { BspTag::LAST_WALL };
            BspNode { tag, plane, positive, ..BspNode::default() }
        };
        Self { nodes: (1..).zip(walls).map(node).collect() }
    }

    pub fn root(&self) -> Option<&BspNode> {
        self.nodes.first()
    }

    /// The inward-facing walls of a cell tree: the planes along its chain of positive children.
    pub fn walls(&self) -> impl Iterator<Item = Plane> {
        let chain = std::iter::successors(self.root(), |node| self.nodes.get(node.positive? as usize));
        chain.take(TREE_DEPTH_MAX).filter(|node| node.tag != BspTag::LEAF).map(|node| node.plane)
    }

    /// Nodes are stored depth first, each with a part before its children and a part after them.
    pub(crate) fn layout<C: Codec>(&mut self, codec: &mut C, kind: TreeKind) -> Result {
        enum Visit {
            Enter { parent: Option<(usize, Side)>, depth: usize },
            Leave(usize),
        }
        let mut visits = vec![Visit::Enter { parent: None, depth: 1 }];
        while let Some(visit) = visits.pop() {
            match visit {
                Visit::Leave(index) => self.nodes[index].layout_after_children(codec, kind)?,
                Visit::Enter { depth, .. } if depth > TREE_DEPTH_MAX => return Err(Damage::TreeTooDeep),
                Visit::Enter { parent, depth } => {
                    let index = self.descend(codec, parent)?;
                    let (positive, negative) = self.nodes[index].layout_before_children(codec)?;
                    let child = |side| Visit::Enter { parent: Some((index, side)), depth: depth + 1 };
                    visits.push(Visit::Leave(index));
                    visits.extend(negative.then(|| child(Side::Negative)));
                    visits.extend(positive.then(|| child(Side::Positive)));
                }
            }
        }
        Ok(())
    }

    /// The index of the root or of a child. Reading makes that node, and writing finds it.
    fn descend<C: Codec>(&mut self, codec: &mut C, parent: Option<(usize, Side)>) -> Result<usize> {
        let len = self.nodes.len();
        let link = match parent {
            None => &mut Some(0),
            Some((parent, Side::Positive)) => &mut self.nodes[parent].positive,
            Some((parent, Side::Negative)) => &mut self.nodes[parent].negative,
        };
        if C::READING {
            codec.reserve::<BspNode>(1)?;
            *link = Some(len as u32);
            self.nodes.push(BspNode::default());
            return Ok(len);
        }
        let index = link.map(|index| index as usize).filter(|&index| index < len);
        index.ok_or(Damage::Invalid("a tree lacks its root, or a child that a tag announces"))
    }
}

#[derive(Clone, Copy)]
enum Side {
    Positive,
    Negative,
}

impl BspNode {
    fn layout_before_children(&mut self, codec: &mut impl Codec) -> Result<(bool, bool)> {
        // The tag is a little-endian number, so its letters lie in the file backwards.
        self.tag = BspTag(codec.value(u32::from_be_bytes(self.tag.0))?.to_be_bytes());
        if self.tag == BspTag::LEAF { codec.field(&mut self.leaf_index) } else { codec.field(&mut self.plane) }?;
        Ok(self.tag.children())
    }

    fn layout_after_children(&mut self, codec: &mut impl Codec, kind: TreeKind) -> Result {
        match (kind, self.tag) {
            (TreeKind::Cell, _) | (TreeKind::Physics, BspTag::PORTAL) | (TreeKind::Drawing, BspTag::LEAF) => {}
            (TreeKind::Physics, BspTag::LEAF) => fields!(codec: self.is_solid, self.sphere, self.polygons),
            (TreeKind::Physics, _) => fields!(codec: self.sphere),
            (TreeKind::Drawing, BspTag::PORTAL) => {
                codec.field(&mut self.sphere)?;
                let polygons = codec.count::<u32>(self.polygons.len())?;
                let portals = codec.count::<u32>(self.portals.len())?;
                codec.items(&mut self.polygons, polygons)?;
                codec.items(&mut self.portals, portals)?;
            }
            (TreeKind::Drawing, _) => fields!(codec: self.sphere, self.polygons),
        }
        Ok(())
    }
}
