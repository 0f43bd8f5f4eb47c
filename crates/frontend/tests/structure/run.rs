//! Runs the generated functions: one lane at a time as written, and as a wave once structured.

use cranelift_entity::SecondaryMap;
use gcnc_frontend::Uniformity;
use gcnc_ir::{BinaryOp, Block, Body, IntPredicate, Intrinsic, Op, Value, truncate};

pub const LANES: usize = 6;
const MAX_BLOCKS: usize = 200;

/// `None` is poison.
type Bits = Option<u64>;

fn compute(body: &Body, inst: Value, read: impl Fn(Value) -> Bits) -> Bits {
    let operand = |index| read(body.operand(inst, index));
    let result = match body.op(inst) {
        Op::Select => operand(if operand(0)? == 1 { 1 } else { 2 })?,
        Op::Binary(BinaryOp::Add) => operand(0)? + operand(1)?,
        Op::Binary(BinaryOp::Sub) => operand(0)?.wrapping_sub(operand(1)?),
        Op::Binary(BinaryOp::Mul) => operand(0)? * operand(1)?,
        Op::Binary(BinaryOp::Xor) => operand(0)? ^ operand(1)?,
        Op::Binary(BinaryOp::And) => operand(0)? & operand(1)?,
        Op::Binary(BinaryOp::Or) => operand(0)? | operand(1)?,
        Op::ICmp(IntPredicate::Ne) => (operand(0)? != operand(1)?).into(),
        Op::Binary(BinaryOp::LShr) => operand(0)? >> operand(1)?,
        Op::ICmp(IntPredicate::Eq) => (operand(0)? == operand(1)?).into(),
        Op::ICmp(IntPredicate::Ult) => (operand(0)? < operand(1)?).into(),
        Op::ICmp(IntPredicate::Ule) => (operand(0)? <= operand(1)?).into(),
        Op::ICmp(IntPredicate::Uge) => (operand(0)? >= operand(1)?).into(),
        op => panic!("{op:?} is not generated"),
    };
    Some(truncate(result, body.ty(inst).bits()))
}

/// What one lane returns, unless it runs for long or reaches `unreachable`.
pub fn lane(body: &Body, arguments: [u64; 2]) -> Option<u64> {
    let mut values = SecondaryMap::<Value, Bits>::new();
    body.arguments().zip(arguments).for_each(|(argument, bits)| values[argument] = Some(bits));
    let read = |values: &SecondaryMap<Value, Bits>, value| body.as_int(value).or(values[value]);
    let mut block = body.entry();
    for _ in 0..MAX_BLOCKS {
        let end = body.terminator(block);
        for inst in body.insts(block).filter(|&inst| inst != end && body.op(inst) != Op::Phi) {
            values[inst] = compute(body, inst, |value| read(&values, value));
        }
        let operands: Vec<Bits> = body.operands(end).iter().map(|&value| read(&values, value)).collect();
        let next = body.successors(block).get(match body.op(end) {
            Op::Return => return operands[0],
            Op::Branch => usize::from(operands[0] == Some(0)),
            Op::Switch => operands[1..].iter().position(|&case| case == operands[0]).map_or(0, |case| case + 1),
            _ => 0,
        })?;
        let input = |phi| (phi, read(&values, body.incoming_from(phi, block).unwrap()));
        body.phis(*next).map(input).collect::<Vec<_>>().into_iter().for_each(|(phi, bits)| values[phi] = bits);
        block = *next;
    }
    None
}

/// A uniform value is one register for the wave, and a divergent one is written in the active lanes only.
struct Wave<'a> {
    body: &'a Body,
    uniformity: &'a Uniformity,
    exec: u64,
    values: SecondaryMap<Value, [Bits; LANES]>,
    /// What the predecessors of each PHI have left for it.
    inputs: SecondaryMap<Value, [Bits; LANES]>,
}

/// What each lane returns.
pub fn wave(body: &Body, uniformity: &Uniformity, uniform: u64, divergent: [u64; LANES]) -> [Bits; LANES] {
    let all = (1 << LANES) - 1;
    let mut wave = Wave { body, uniformity, exec: all, values: SecondaryMap::new(), inputs: SecondaryMap::new() };
    wave.values[body.argument(0)] = [Some(uniform); LANES];
    wave.values[body.argument(1)] = divergent.map(Some);
    let mut block = body.entry();
    for _ in 0..100 * LANES * MAX_BLOCKS {
        let Some(next) = wave.run_block(block) else {
            assert_eq!(wave.exec, all, "lanes are still waiting at the return");
            return std::array::from_fn(|lane| wave.read(body.operand(body.terminator(block), 0), lane));
        };
        block = next;
    }
    panic!("the wave does not end");
}

impl Wave<'_> {
    fn read(&self, value: Value, lane: usize) -> Bits {
        self.body.as_int(value).or(self.values[value][lane])
    }

    fn active(&self) -> impl Iterator<Item = usize> + use<> {
        let exec = self.exec;
        (0..LANES).filter(move |lane| exec >> lane & 1 == 1)
    }

    fn ballot(&self, condition: Value) -> u64 {
        self.active().map(|lane| self.read(condition, lane).expect("a condition is poison") << lane).sum()
    }

    fn mask(&self, value: Value) -> u64 {
        self.read(value, 0).expect("a mask is poison")
    }

    /// The first active lane's result goes to all lanes of a uniform value.
    fn written(&self, value: Value, mut lanes: [Bits; LANES], result: impl Fn(usize) -> Bits) -> [Bits; LANES] {
        if self.uniformity.is_divergent(value) {
            self.active().for_each(|lane| lanes[lane] = result(lane));
            return lanes;
        }
        [result(self.active().next().expect("no lane is active")); LANES]
    }

    fn run_block(&mut self, block: Block) -> Option<Block> {
        let body = self.body;
        let first = body.first_non_phi(block);
        let ran = self.exec;
        if let Op::Intrinsic(Intrinsic::EndCf | Intrinsic::Else) = body.op(first) {
            self.exec |= self.mask(body.operand(first, 0));
        }
        for phi in body.phis(block) {
            self.values[phi] = self.written(phi, self.values[phi], |lane| self.inputs[phi][lane]);
        }
        // The lanes that go on, and the successor that they go to.
        let mut narrowed = None;
        for inst in body.insts(block) {
            let operand = |index| body.operand(inst, index);
            let scalar = |bits| [Some(bits); LANES];
            self.values[inst] = match body.op(inst) {
                Op::Intrinsic(Intrinsic::If) => {
                    narrowed = Some((self.ballot(operand(0)), 0));
                    scalar(self.exec & !self.ballot(operand(0)))
                }
                Op::Intrinsic(Intrinsic::Else) => {
                    narrowed = Some((self.mask(operand(0)), 0));
                    scalar(ran)
                }
                Op::Intrinsic(Intrinsic::Loop) => {
                    narrowed = Some((self.exec & !self.mask(operand(0)), 1));
                    continue;
                }
                Op::Intrinsic(Intrinsic::IfBreak) => scalar(self.ballot(operand(0)) | self.mask(operand(1))),
                Op::ExtractValue(_) => self.values[operand(0)],
                Op::Phi | Op::Intrinsic(Intrinsic::EndCf) | Op::Jump | Op::Branch | Op::Return => continue,
                _ => self.written(inst, self.values[inst], |lane| compute(body, inst, |it| self.read(it, lane))),
            };
        }
        for phi in body.successors(block).iter().flat_map(|&next| body.phis(next)) {
            let input = body.incoming_from(phi, block).unwrap();
            self.inputs[phi] = self.written(phi, self.inputs[phi], |lane| self.read(input, lane));
        }
        let side = match (narrowed, body.operands(body.terminator(block))) {
            (Some((lanes, side)), _) => {
                self.exec = lanes;
                if lanes == 0 { 1 - side } else { side }
            }
            (None, &[condition]) if body.successors(block).len() == 2 => {
                assert!(!self.uniformity.is_divergent(condition), "a divergent branch is not annotated");
                assert!([0, self.exec].contains(&self.ballot(condition)), "lanes disagree at a uniform branch");
                usize::from(self.ballot(condition) == 0)
            }
            _ => 0,
        };
        body.successors(block).get(side).copied()
    }
}
