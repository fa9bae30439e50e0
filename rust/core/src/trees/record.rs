//! A forest as it is stored. Fields are written by position, so a released record never changes.

use serde::{Deserialize, Serialize};

use super::binning::{Binner, Edges, MAX_FEATURES, MISSING};
use super::forest::Forest;
use super::leaves::{LeafValues, SparseIndex};
use super::target::MAX_CLASSES;
use super::tree::{Node, Tree};
use crate::error::Result;
use crate::memory::{collected, copied, filled, with_capacity};
use crate::state::{Versioned, check_fit, decode, list};

#[derive(Serialize, Deserialize)]
#[serde(bound(deserialize = "T: Deserialize<'de>"))]
pub struct ForestRecord<T = TreeRecord> {
    #[serde(deserialize_with = "list")]
    features: Vec<FeatureRecord>,
    width: usize,
    #[serde(deserialize_with = "list")]
    trees: Vec<T>,
    #[serde(deserialize_with = "list")]
    votes: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
struct FeatureRecord {
    #[serde(deserialize_with = "list")]
    edges: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
pub struct TreeRecord {
    #[serde(deserialize_with = "list")]
    nodes: Vec<NodeRecord>,
    #[serde(deserialize_with = "list")]
    values: Vec<f64>,
    sparse: Option<SparseRecord>,
    #[serde(deserialize_with = "list")]
    decrease: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
enum NodeRecord {
    Leaf { slot: u32, cover: f32 },
    Split { left_child: u32, feature: u16, last_left_bin: u8, missing_left: bool },
}

#[derive(Serialize, Deserialize)]
struct SparseRecord {
    #[serde(deserialize_with = "list")]
    starts: Vec<usize>,
    #[serde(deserialize_with = "list")]
    classes: Vec<u16>,
}

impl Versioned for Forest {
    const VERSION: u8 = 2;
    type Record = ForestRecord;

    fn to_record(&self) -> Result<ForestRecord> {
        let feature = |edges: &Edges| Ok(FeatureRecord { edges: copied(edges.finite())? });
        Ok(ForestRecord {
            features: convert(&self.binner.edges, feature)?,
            width: self.width,
            trees: convert(&self.trees, TreeRecord::new)?,
            votes: copied(&self.votes)?,
        })
    }

    fn from_record(record: ForestRecord) -> Result<Self> {
        let ForestRecord { features, width, trees, votes } = record;
        check_fit(
            (1..=MAX_FEATURES).contains(&features.len())
                && (1..=MAX_CLASSES).contains(&width)
                && !trees.is_empty()
                && votes.len() == trees.len()
                && votes.iter().all(|&vote| vote > 0.0 && vote.is_finite()),
        )?;
        let edges = collected(features.iter().map(|feature| Edges::new(&feature.edges)))?;
        check_fit(edges.iter().all(|edges| edges.0.is_sorted()))?;
        let trees = convert(trees, |tree| tree.into_tree(edges.len(), width))?;
        Ok(Self { binner: Binner { edges }, width, trees, votes })
    }

    fn upgrade(_version: u8, fields: &[u8]) -> Result<ForestRecord> {
        let ForestRecord { features, width, trees, votes } = decode(fields)?;
        Ok(ForestRecord { features, width, trees: convert(trees, TreeRecordV1::upgrade)?, votes })
    }
}

impl TreeRecord {
    fn new(tree: &Tree) -> Result<Self> {
        let nodes = tree.nodes.iter().enumerate().map(|(index, node)| {
            if node.is_leaf() {
                return NodeRecord::Leaf { slot: tree.slots[index], cover: tree.cover[index] };
            }
            NodeRecord::Split {
                left_child: node.child,
                feature: node.feature,
                last_left_bin: node.last_left_bin(),
                missing_left: node.missing_left(),
            }
        });
        let LeafValues { values, sparse, .. } = tree.leaves.try_clone()?;
        Ok(Self {
            nodes: collected(nodes)?,
            values,
            sparse: sparse.map(|SparseIndex { starts, classes }| SparseRecord { starts, classes }),
            decrease: copied(&tree.decrease)?,
        })
    }

    /// Checks that no node has two parents, and that every descent ends at a leaf with a value.
    fn into_tree(self, n_features: usize, width: usize) -> Result<Tree> {
        let Self { nodes: records, values, sparse, decrease } = self;
        let sparse = sparse.map(|SparseRecord { starts, classes }| SparseIndex { starts, classes });
        let (leaves, n) = (LeafValues { width, values, sparse }, records.len());
        let decrease_fits = decrease.len() == n_features && decrease.iter().all(|d| d.is_finite());
        check_fit(n > 0 && leaves.is_sound() && decrease_fits)?;
        let (mut nodes, n_slots) = (with_capacity(n)?, leaves.n_slots());
        let (mut slots, mut covers) = (filled(0, n)?, filled(0.0, n)?);
        let mut has_parent = filled(false, n)?;
        for (index, record) in records.into_iter().enumerate() {
            nodes.push(match record {
                NodeRecord::Leaf { slot, cover } => {
                    check_fit((slot as usize) < n_slots && cover.is_finite())?;
                    (slots[index], covers[index]) = (slot, cover);
                    Node::leaf(index as u32)
                }
                NodeRecord::Split { left_child, feature, last_left_bin, missing_left } => {
                    let children = left_child as usize..left_child as usize + 2;
                    check_fit(
                        children.start > index
                            && has_parent.get(children.clone()) == Some(&[false; 2])
                            && usize::from(feature) < n_features
                            && last_left_bin < MISSING - u8::from(missing_left),
                    )?;
                    has_parent[children].fill(true);
                    Node::split(left_child, feature, last_left_bin, missing_left)
                }
            });
        }
        Ok(Tree { nodes, slots, leaves, cover: covers, decrease })
    }
}

/// Version 1 stored nodes as they were packed for prediction, and every leaf's values in full.
#[derive(Deserialize)]
struct TreeRecordV1 {
    #[serde(deserialize_with = "list")]
    nodes: Vec<NodeRecordV1>,
    #[serde(deserialize_with = "list")]
    slots: Vec<u32>,
    #[serde(deserialize_with = "list")]
    values: Vec<f64>,
    #[serde(deserialize_with = "list")]
    cover: Vec<f32>,
    #[serde(deserialize_with = "list")]
    decrease: Vec<f64>,
}

#[derive(Deserialize)]
struct NodeRecordV1 {
    child: u32,
    feature: u16,
    /// 1 if missing values go left.
    shift: u8,
    /// The last left bin plus `shift`, or 255 in a leaf.
    threshold: u8,
}

impl TreeRecordV1 {
    fn upgrade(self) -> Result<TreeRecord> {
        let Self { nodes, slots, values, cover, decrease } = self;
        check_fit(slots.len() == nodes.len() && cover.len() == nodes.len())?;
        let nodes = nodes.iter().zip(slots).zip(cover).map(|((node, slot), cover)| {
            if node.threshold == u8::MAX {
                return NodeRecord::Leaf { slot, cover };
            }
            NodeRecord::Split {
                left_child: node.child,
                feature: node.feature,
                last_left_bin: node.threshold.wrapping_sub(node.shift),
                missing_left: node.shift > 0,
            }
        });
        Ok(TreeRecord { nodes: collected(nodes)?, values, sparse: None, decrease })
    }
}

fn convert<A, B>(
    items: impl IntoIterator<Item = A, IntoIter: ExactSizeIterator>,
    each: impl Fn(A) -> Result<B>,
) -> Result<Vec<B>> {
    let items = items.into_iter();
    let mut converted = with_capacity(items.len())?;
    for item in items {
        converted.push(each(item)?);
    }
    Ok(converted)
}
