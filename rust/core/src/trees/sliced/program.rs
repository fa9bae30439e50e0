//! Turns trees into a straight run of bitwise choices.

use std::hint::select_unpredictable;
use std::ops::Range;

use crate::bits::set_bits;
use crate::error::Result;
use crate::memory::{filled, push, reserve, resize};
use crate::trees::binning::BINS;
use crate::trees::shuffle::Shuffle;
use crate::trees::tree::{Node, Tree};

/// Registers 0 and 1 hold that bit for every row.
pub(super) const N_CONSTANTS: u32 = 2;

/// Sets register `result` to `right` for the rows that pass the test, and to `left` for the others.
#[derive(Clone, Copy)]
pub(super) struct Choice {
    pub result: u32,
    pub test: u32,
    pub left: u32,
    pub right: u32,
}

/// Whether a row goes right at a node, by its own bin or by its donor's.
pub(super) struct Test {
    pub node: Node,
    pub is_donated: bool,
}

pub(super) struct CompiledTree {
    pub choices: Range<usize>,
    pub n_bits: usize,
    /// The register that ends up with each bit of the slot, by group and then bit.
    pub outputs: Vec<u32>,
}

/// A node's place in the order of work.
#[derive(Clone, Copy, Default)]
struct Plan {
    /// Its set of registers. A right child takes the next set, so as to spare its sibling's.
    level: u32,
    test: u32,
    /// The bits that any, and that all, of the slots below it have.
    any: u32,
    all: u32,
    /// The groups whose shuffle can change the bit in hand. The others share one register.
    groups: u64,
}

pub(super) struct Program<'a> {
    pub trees: Vec<CompiledTree>,
    pub choices: Vec<Choice>,
    pub tests: Vec<Test>,
    pub n_registers: usize,
    shuffle: &'a Shuffle<'a>,
    has_missing: &'a [bool],
    /// One more than each known test's number, by feature, side of missing values and bin.
    test_numbers: Vec<u32>,
    plans: Vec<Plan>,
    /// The tree's splits, with every one after those below it.
    order: Vec<u32>,
}

pub(super) fn bits_in_a_slot(tree: &Tree) -> usize {
    tree.leaves.n_slots().next_power_of_two().ilog2() as usize
}

impl<'a> Program<'a> {
    pub fn new(shuffle: &'a Shuffle, has_missing: &'a [bool]) -> Result<Self> {
        Ok(Self {
            trees: Vec::new(),
            choices: Vec::new(),
            tests: Vec::new(),
            n_registers: N_CONSTANTS as usize,
            shuffle,
            has_missing,
            test_numbers: filled(0, 2 * BINS * has_missing.len())?,
            plans: Vec::new(),
            order: Vec::new(),
        })
    }

    pub fn clear(&mut self) {
        for Test { node, .. } in self.tests.drain(..) {
            self.test_numbers[key(node)] = 0;
        }
        self.trees.clear();
        self.choices.clear();
    }

    pub fn add(&mut self, tree: &Tree) -> Result<()> {
        let (n_bits, first) = (bits_in_a_slot(tree), self.choices.len());
        self.plan(tree, n_bits as u32)?;
        let mut outputs = filled(0, self.shuffle.n_groups * n_bits)?;
        for bit in 0..n_bits {
            // The root's registers must last until every bit is done.
            self.plans[0].level = bit as u32;
            self.add_bit(tree, bit)?;
            for (group, output) in outputs[bit..].iter_mut().step_by(n_bits).enumerate() {
                *output = self.operand(self.plans[0], bit).register(group);
            }
        }
        push(&mut self.trees, CompiledTree { choices: first..self.choices.len(), n_bits, outputs })
    }

    fn plan(&mut self, tree: &Tree, first_level: u32) -> Result<()> {
        resize(&mut self.plans, tree.nodes.len(), Plan::default())?;
        self.order.clear();
        self.plans[0].level = first_level;
        let (mut waiting, mut last_level) = (vec![0], first_level);
        while let Some(index) = waiting.pop() {
            let (node, plan) = (tree.nodes[index as usize], &mut self.plans[index as usize]);
            if node.is_leaf() {
                (plan.any, plan.all) = (tree.slots[index as usize], tree.slots[index as usize]);
                continue;
            }
            let level = plan.level;
            last_level = last_level.max(level);
            self.plans[index as usize].test = self.test_number(node)?;
            push(&mut self.order, index)?;
            for side in 0..2 {
                self.plans[(node.child + side) as usize].level = level + side;
                push(&mut waiting, node.child + side)?;
            }
        }
        self.order.reverse();
        for &index in &self.order {
            let child = tree.nodes[index as usize].child as usize;
            let (left, right) = (self.plans[child], self.plans[child + 1]);
            let plan = &mut self.plans[index as usize];
            (plan.any, plan.all) = (left.any | right.any, left.all & right.all);
        }
        self.n_registers = self.n_registers.max(self.first_register(last_level + 1) as usize);
        Ok(())
    }

    /// The test on the donors' bins, if the feature has a group, is the next one.
    fn test_number(&mut self, node: Node) -> Result<u32> {
        let feature = usize::from(node.feature);
        let missing_left = node.missing_left() & self.has_missing[feature];
        let node = Node::split(0, node.feature, node.last_left_bin(), missing_left);
        if self.test_numbers[key(node)] == 0 {
            push(&mut self.tests, Test { node, is_donated: false })?;
            self.test_numbers[key(node)] = self.tests.len() as u32;
            if self.shuffle.masks[feature] != 0 {
                push(&mut self.tests, Test { node, is_donated: true })?;
            }
        }
        Ok(self.test_numbers[key(node)] - 1)
    }

    fn add_bit(&mut self, tree: &Tree, bit: usize) -> Result<()> {
        let unshuffled = self.shuffle.n_groups as u32;
        for &index in &self.order {
            let (node, plan) = (tree.nodes[index as usize], self.plans[index as usize]);
            if !plan.varies(bit) {
                continue;
            }
            let left = self.operand(self.plans[node.child as usize], bit);
            let right = self.operand(self.plans[node.child as usize + 1], bit);
            let own_group = self.shuffle.masks[usize::from(node.feature)];
            let groups = left.groups | right.groups | own_group;
            let first = self.first_register(plan.level);
            reserve(&mut self.choices, groups.count_ones() as usize + 1)?;
            self.choices.extend(set_bits(groups).map(|group| Choice {
                result: first + group as u32,
                test: plan.test + (own_group >> group & 1) as u32,
                left: left.register(group),
                right: right.register(group),
            }));
            // Last, because it overwrites a register that the groups read.
            let (result, test) = (first + unshuffled, plan.test);
            self.choices.push(Choice { result, test, left: left.shared, right: right.shared });
            self.plans[index as usize].groups = groups;
        }
        Ok(())
    }

    fn first_register(&self, level: u32) -> u32 {
        N_CONSTANTS + level * (self.shuffle.n_groups as u32 + 1)
    }

    #[inline(always)]
    fn operand(&self, plan: Plan, bit: usize) -> Operand {
        let (first, varies) = (self.first_register(plan.level), plan.varies(bit));
        let unshuffled = first + self.shuffle.n_groups as u32;
        Operand {
            first,
            groups: select_unpredictable(varies, plan.groups, 0),
            shared: select_unpredictable(varies, unshuffled, plan.all >> bit & 1),
        }
    }
}

impl Plan {
    fn varies(self, bit: usize) -> bool {
        (self.any ^ self.all) >> bit & 1 == 1
    }
}

/// Where a subtree's result lies for each group.
struct Operand {
    first: u32,
    groups: u64,
    shared: u32,
}

impl Operand {
    #[inline(always)]
    fn register(&self, group: usize) -> u32 {
        select_unpredictable(self.groups >> group & 1 == 1, self.first + group as u32, self.shared)
    }
}

fn key(node: Node) -> usize {
    let variant = 2 * usize::from(node.feature) + usize::from(node.missing_left());
    variant * BINS + usize::from(node.last_left_bin())
}
