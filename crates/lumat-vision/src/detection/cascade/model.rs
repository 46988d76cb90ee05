//! A cascade that has been checked: every rectangle lies in the window, and every tree ends.

use bytemuck::{Pod, Zeroable};
use lumat_core::gpu::Table;
use lumat_core::{Result, Size, unreadable};

/// The squares of a larger window would pass 32 bits.
const MAX_WINDOW: f64 = 255.0;
/// Ten times as many as OpenCV's largest cascade has.
const MAX_NODES: usize = 100_000;
const MAX_TREE: usize = 64;
/// OpenCV lets a stage pass by this much less than its threshold.
const LENIENCE: f64 = 1e-5;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Haar,
    Lbp,
}

/// As in cascade.cu.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub(super) struct Node {
    /// x, y, width and height. For LBP, the first is one of nine cells.
    pub(super) rects: [[u8; 4]; 3],
    pub(super) is_tilted: u32,
    pub(super) weights: [f32; 3],
    pub(super) threshold: f32,
    /// Left and right: a later node's place in the tree, or 0 for a leaf.
    pub(super) children: [u32; 2],
    pub(super) leaves: [i32; 2],
    /// The LBP codes that go left.
    pub(super) subset: [u32; 8],
}

/// As in cascade.cu. Its sums are integers, so their order does not matter.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Stage {
    pub(super) first_tree: u32,
    pub(super) end_tree: u32,
    pub(super) threshold: i32,
    /// What 1 stands for.
    pub(super) unit: f32,
}

pub(super) struct Model {
    pub(super) kind: Kind,
    pub(super) window: Size,
    pub(super) has_tilted: bool,
    pub(super) stages: Table<Stage>,
    /// Each tree's first node, and then the end of the last.
    pub(super) roots: Table<u32>,
    pub(super) nodes: Table<Node>,
}

#[derive(Clone, Copy)]
pub(super) enum Branch {
    Node(usize),
    Leaf(f64),
}

pub(super) type Tree = Vec<(Node, [Branch; 2])>;

pub(super) struct Builder {
    pub(super) kind: Kind,
    window: [f64; 2],
    stages: Vec<Stage>,
    roots: Vec<u32>,
    nodes: Vec<Node>,
}

impl Builder {
    pub(super) fn new(kind: Kind, window @ [width, height]: [f64; 2]) -> Result<Self> {
        if !window.iter().all(|side| (3.0..=MAX_WINDOW).contains(side) && side.fract() == 0.0) {
            return Err(unreadable!(
                "a window's sides are from 3 to {MAX_WINDOW}, not {width}x{height}"
            ));
        }
        Ok(Self { kind, window, stages: Vec::new(), roots: vec![0], nodes: Vec::new() })
    }

    /// `rect`, whose feature starts at `left` and ends at `right` and `bottom`.
    fn checked(&self, rect: [f64; 4], [left, right, bottom]: [f64; 3]) -> Result<[u8; 4]> {
        let [width, height] = self.window;
        if rect.iter().all(|it| *it >= 0.0 && it.fract() == 0.0)
            && left >= 0.0
            && right <= width
            && bottom <= height
        {
            return Ok(rect.map(|it| it as u8));
        }
        Err(unreadable!("the rectangle {rect:?} does not lie in the window of {width}x{height}"))
    }

    pub(super) fn lbp(&self, rect @ [x, y, width, height]: [f64; 4]) -> Result<Node> {
        Ok(Node {
            rects: [self.checked(rect, [x, x + 3.0 * width, y + 3.0 * height])?; 3],
            ..Node::zeroed()
        })
    }

    /// Each of `rects` ends in its weight.
    pub(super) fn haar(&self, rects: &[[f64; 5]], is_tilted: bool) -> Result<Node> {
        if !(1..=3).contains(&rects.len()) {
            return Err(unreadable!("a feature has 1 to 3 rectangles, not {}", rects.len()));
        }
        let mut node = Node { is_tilted: is_tilted.into(), ..Node::zeroed() };
        for (at, &[x, y, width, height, weight]) in rects.iter().enumerate() {
            let extent = if is_tilted {
                [x - height, x + width, y + width + height]
            } else {
                [x, x + width, y + height]
            };
            (node.rects[at], node.weights[at]) =
                (self.checked([x, y, width, height], extent)?, weight as f32);
        }
        Ok(node)
    }

    pub(super) fn add_stage(&mut self, trees: &[Tree], threshold: f64) -> Result<()> {
        let size =
            |branch: &Branch| if let Branch::Leaf(value) = branch { value.abs() } else { 0.0 };
        let largest = |tree: &Tree| {
            tree.iter().flat_map(|(_, branches)| branches).map(size).fold(0.0, f64::max)
        };
        let unit = trees.iter().map(largest).sum::<f64>().max(LENIENCE) / f64::from(1 << 30);
        let first_tree = self.roots.len() as u32 - 1;
        for tree in trees {
            if !(1..=MAX_TREE).contains(&tree.len()) || self.nodes.len() + tree.len() > MAX_NODES {
                return Err(unreadable!(
                    "a tree has 1 to {MAX_TREE} nodes, and a cascade at most {MAX_NODES}"
                ));
            }
            for (own, &(mut node, branches)) in tree.iter().enumerate() {
                for (side, branch) in branches.into_iter().enumerate() {
                    match branch {
                        Branch::Leaf(value) => node.leaves[side] = (value / unit).round() as i32,
                        Branch::Node(child) if (own + 1..tree.len()).contains(&child) => {
                            node.children[side] = child as u32
                        }
                        Branch::Node(child) => {
                            return Err(unreadable!(
                                "node {own} leads to {child}, which is no later node of its tree"
                            ));
                        }
                    }
                }
                self.nodes.push(node);
            }
            self.roots.push(self.nodes.len() as u32);
        }
        if trees.is_empty() {
            return Err(unreadable!("it has no trees"));
        }
        let (end_tree, threshold) =
            (self.roots.len() as u32 - 1, ((threshold - LENIENCE) / unit).ceil() as i32);
        self.stages.push(Stage { first_tree, end_tree, threshold, unit: unit as f32 });
        Ok(())
    }

    pub(super) fn finish(self) -> Result<Model> {
        if self.stages.is_empty() {
            return Err(unreadable!("it has no stages"));
        }
        Ok(Model {
            kind: self.kind,
            window: Size::new(self.window[0] as usize, self.window[1] as usize),
            has_tilted: self.nodes.iter().any(|node| node.is_tilted > 0),
            stages: Table::new(self.stages),
            roots: Table::new(self.roots),
            nodes: Table::new(self.nodes),
        })
    }
}

impl Model {
    /// How many it needs of the plain sums, the squares and the tilted sums.
    pub(super) fn kinds_of_sums(&self) -> usize {
        1 + usize::from(self.kind == Kind::Haar) + usize::from(self.has_tilted)
    }
}
