//! Plain ALU nodes, most of them floating-point, and their fusions.

use gcnc_target::Opcode::{self, *};
use gcnc_target::{Features, Flags as ModifierFlags, Format, Modifiers, ValueType};
use smallvec::SmallVec;

use super::Emitter;
use super::sources::Modified;
use super::value::Value;
use crate::graph::{Flags, Float, IntOp, Kind, Node, Sign, Ty, scalar_twin};

/// An instruction and its sources, chosen but not emitted.
struct Choice {
    opcode: Opcode,
    sources: SmallVec<[Modified; 3]>,
    mods: Modifiers,
}

impl Choice {
    fn new(opcode: Opcode, sources: &[Modified]) -> Self {
        Self { opcode, sources: sources.into(), mods: Modifiers::default() }
    }
}

impl Emitter<'_> {
    pub fn alu(&mut self, node: Node, opcode: Opcode) -> Value {
        if self.g.is_scalar(node) {
            return self.scalar_alu(node, opcode);
        }
        if opcode.info().is(gcnc_target::Traits::PACKED_WORDS) {
            return self.packed_floats(node, opcode);
        }
        if self.g.ty(node) == Ty::Mask {
            self.exec.mark_exact(node);
        }
        let choice = self.as_clamp(node, opcode).unwrap_or_else(|| self.choose(node, opcode));
        self.modified_op(choice.opcode, &choice.sources, choice.mods)
    }

    /// `node`, if it negates the result of an instruction that can negate its sources instead.
    pub fn negated_alu(&mut self, node: Node) -> Option<Value> {
        let (inner, bits) = self.g.as_binary_const(node, IntOp::Xor)?;
        let Kind::Alu(opcode) = self.g[inner].kind else { return None };
        let (opcode, negated) = match opcode {
            VMulF16 | VMulF32 | VLdexpF16 | VLdexpF32 | VRcpF16 | VRcpF32 | VSinF16 | VSinF32 | VTruncF16
            | VTruncF32 | VRndneF16 | VRndneF32 | VCvtF16F32 | VCvtF32F16 | VCvtF32F64 => (opcode, 1),
            VMinF32 => (VMaxF32, 2),
            VMaxF32 => (VMinF32, 2),
            VMinF16 => (VMaxF16, 2),
            VMaxF16 => (VMinF16, 2),
            _ => return None,
        };
        let is_sign = bits == 1 << (opcode.info().defs[0].ty.bits() - 1);
        (is_sign && self.can_fuse(inner) && !self.g.is_scalar(inner)).then(|| {
            let mut sources = self.sources(opcode, self.g.args(inner));
            sources[..negated].iter_mut().for_each(|source| source.neg ^= true);
            self.modified_op(opcode, &sources, Modifiers::default())
        })
    }

    fn scalar_alu(&mut self, node: Node, opcode: Opcode) -> Value {
        let has_no_modifier = |fused: &Choice| fused.sources.iter().all(|source| !source.neg && !source.abs);
        let fused = self.as_multiply_add(node, opcode).filter(has_no_modifier);
        if let Some(fused) = fused
            && let Some(twin) = scalar_twin(fused.opcode, &self.target)
        {
            let mut sources: SmallVec<[Value; 3]> =
                fused.sources.iter().map(|source| self.value(source.node)).collect();
            return self.op_with(twin, &mut sources, Modifiers::default());
        }
        let twin = scalar_twin(opcode, &self.target).expect("the node is scalar because it has a twin");
        let mut sources: SmallVec<[Value; 3]> = self.g.args(node).iter().map(|&arg| self.value(arg)).collect();
        self.op_with(twin, &mut sources, Modifiers::default())
    }

    fn choose(&self, node: Node, opcode: Opcode) -> Choice {
        let fused = self
            .as_multiply_add(node, opcode)
            .or_else(|| self.as_three_way(node, opcode))
            .or_else(|| self.as_byte_conversion(node, opcode));
        let mut choice = fused.unwrap_or_else(|| Choice::new(opcode, &self.sources(opcode, self.g.args(node))));
        choice.mods.flags.set(ModifierFlags::CLAMP, matches!(self.g[node].kind, Kind::Clamped(_)));
        self.mix_precisions(choice)
    }

    /// The sum of a product: fused if both may contract, or by `v_mad`, which rounds twice but flushes denormals.
    fn as_multiply_add(&self, node: Node, opcode: Opcode) -> Option<Choice> {
        let (multiply, fused, subtracts) = match opcode {
            VAddF16 | VSubF16 => (VMulF16, VFmaF16, opcode == VSubF16),
            VAddF32 | VSubF32 => (VMulF32, VFmaF32, opcode == VSubF32),
            VAddF64 => (VMulF64, VFmaF64, false),
            VPkAddF16 => (VPkMulF16, VPkFmaF16, false),
            _ => return None,
        };
        let (args, terms) = (self.g.args(node), self.sources(opcode, self.g.args(node)));
        let terms = [terms[0], terms[1].negated(subtracts)];
        let can_mad =
            fused == VFmaF32 && self.g.float_mode.f32 == gcnc_mir::Denormals::FLUSHED && self.target.supports(VMadF32);
        [0, 1].into_iter().find_map(|index| {
            let (term, product) = (terms[index], self.whole_of(terms[index])?);
            self.fusable(product, multiply).filter(|_| !term.abs && self.can_fuse(args[index]))?;
            let contracts = (self.g[node].flags & self.g[product].flags).contains(Flags::CONTRACT)
                && (fused != VFmaF32 || self.target.has(Features::FAST_FMA_F32))
                && (!can_mad || self.target.supports(VFmacF32));
            let factors = self.sources(multiply, self.g.args(product));
            let opcode = if contracts { fused } else { can_mad.then_some(VMadF32)? };
            Some(Choice::new(opcode, &[factors[0].negated(term.neg), factors[1], terms[1 - index]]))
        })
    }

    /// The node that `source` reads, which for a double was taken apart to find its sign.
    fn whole_of(&self, source: Modified) -> Option<Node> {
        let Some(low) = source.low else { return Some(source.node) };
        let whole = *self.g.args(low).first()?;
        (self.g[low].kind == Kind::Part(0)
            && self.g[source.node].kind == Kind::Part(1)
            && self.g.args(source.node) == [whole])
        .then_some(whole)
    }

    fn as_three_way(&self, node: Node, opcode: Opcode) -> Option<Choice> {
        let (same, opposite, mixed, median, float) = match opcode {
            VMinF32 => (VMin3F32, VMaxF32, VMaxminF32, VMed3F32, Float::F32),
            VMaxF32 => (VMax3F32, VMinF32, VMinmaxF32, VMed3F32, Float::F32),
            VMinF16 => (VMin3F16, VMaxF16, VMaxminF16, VMed3F16, Float::F16),
            VMaxF16 => (VMax3F16, VMinF16, VMinmaxF16, VMed3F16, Float::F16),
            _ => return None,
        };
        let &[a, b] = self.g.args(node) else { return None };
        // With a NaN, the median gives the lower bound, as taking the maximum first does.
        let are_bounds = |low: Node, high: Node| {
            matches!(opcode, VMinF32 | VMinF16)
                && self.g.as_float(float, low).zip(self.g.as_float(float, high)).is_some_and(|(low, high)| low < high)
        };
        [(a, b), (b, a)].into_iter().filter(|_| a != b).find_map(|(inner, other)| {
            let (fused, (x, y)) = match (self.fusable(inner, opcode), self.fusable(inner, opposite)) {
                (Some(pair), _) => (same, pair),
                (_, Some(pair)) => (if are_bounds(pair.1, other) { median } else { mixed }, pair),
                _ => return None,
            };
            // The maximum of a value and itself is there to quieten it.
            (x != y && self.target.supports(fused)).then(|| Choice::new(fused, &self.sources(fused, &[x, y, other])))
        })
    }

    /// `min(max(x, 0), 1)` is a modifier of the instruction that computes `x`. Both make 0 of a NaN,
    /// unless the mode has the modifier keep it.
    fn as_clamp(&self, node: Node, opcode: Opcode) -> Option<Choice> {
        let (max, float) = match opcode {
            VMinF16 => (VMaxF16, Float::F16),
            VMinF32 => (VMaxF32, Float::F32),
            VMinF64 => (VMaxF64, Float::F64),
            VPkMinF16 => (VPkMaxF16, Float::TwoF16),
            _ => return None,
        };
        let (inner, high) = self.g.as_binary(node, opcode)?;
        let (value, low) = self.g.as_binary(inner, max)?;
        let is_unit_interval = self.g.as_const(low)? == 0 && self.g.as_float(float, high)? == 1.0;
        if !is_unit_interval || self.g.float_mode.clamp_keeps_nan {
            return None;
        }
        let gives_same_type = |producer: Opcode| producer.info().defs[0].ty == max.info().defs[0].ty;
        // Of the conversions that pack two results, llc trusts only this one to clamp them.
        let clamps_all = |producer: Opcode| {
            float != Float::TwoF16 || producer.info().format == Format::Vop3p || producer == VCvtPkrtzF16F32
        };
        let can_clamp =
            |producer| gives_same_type(producer) && clamps_all(producer) && self.target.supports_clamp(producer);
        let mut choice = match self.g[value].kind {
            Kind::Alu(producer) if self.can_fuse(value) && can_clamp(producer) => self.choose(value, producer),
            _ => Choice::new(max, &self.sources(max, &[value, value])),
        };
        choice.mods.flags |= ModifierFlags::CLAMP;
        Some(choice)
    }

    fn as_byte_conversion(&self, node: Node, opcode: Opcode) -> Option<Choice> {
        let field = self.g.as_field(self.g.resolve(*self.g.args(node).first().filter(|_| opcode == VCvtF32U32)?))?;
        let opcodes = [VCvtF32Ubyte0, VCvtF32Ubyte1, VCvtF32Ubyte2, VCvtF32Ubyte3];
        (field.sign == Sign::Unsigned && field.bits == 8 && field.offset % 8 == 0)
            .then(|| Choice::new(opcodes[field.offset as usize / 8], &[Modified::plain(field.word)]))
    }

    /// `v_fma_mix` widens halves by itself.
    fn mix_precisions(&self, choice: Choice) -> Choice {
        let is_widened =
            |source: &Modified| self.g[source.node].kind == Kind::Alu(VCvtF32F16) && !self.g.is_scalar(source.node);
        if choice.opcode != VFmaF32 || !self.target.supports(VFmaMixF32) || !choice.sources.iter().any(is_widened) {
            return choice;
        }
        // A constant would be encoded as a half.
        if choice.sources.iter().any(|source| self.g.as_const(source.node).is_some_and(|bits| bits != 0)) {
            return choice;
        }
        let mut mixed = Choice { opcode: VFmaMixF32, ..choice };
        for (index, source) in mixed.sources.iter_mut().enumerate().filter(|(_, source)| is_widened(source)) {
            let half = self.without_sign_changes(self.g.args(source.node)[0], ValueType::F16);
            let word = self.g.as_high_half(half.node);
            *source = Modified {
                node: word.unwrap_or(half.node),
                neg: source.neg != (half.neg && !source.abs),
                abs: source.abs || half.abs,
                ..half
            };
            mixed.mods.op_sel_hi |= 1 << index;
            mixed.mods.op_sel |= u8::from(word.is_some()) << index;
        }
        mixed
    }
}
