//! Image loads, stores, samples and atomics.

use std::fmt::Write;

use gcnc_ir::{ImageIntrinsic, ImageOp, ImageOperands, ImageVariant, Result, Type};
use gcnc_mir::InstFlags;
use gcnc_target::{Control, Features, Flags, Format, ImageDim, Opcode};

use crate::graph::{Input, Machine, Node, Nodes, Output, Ty};
use crate::translate::Translator;

/// No instruction takes an address tuple of a size between these.
const LONGEST_EXACT_ADDRESS: u8 = 12;
const LONGEST_ADDRESS: u8 = 16;

/// The components that an instruction reads or writes.
#[derive(Clone, Copy)]
struct Components {
    dmask: u8,
    /// Which elements of the value they are, one bit each.
    elements: u8,
    is_16_bit: bool,
}

impl Components {
    fn dwords(self) -> u8 {
        self.elements.count_ones().div_ceil(1 + u32::from(self.is_16_bit)) as u8
    }
}

impl Translator<'_> {
    pub(super) fn image(&mut self, mut image: ImageIntrinsic) -> Result<()> {
        let mut operands = image.operands();
        self.drop_level_zero(&mut image, &mut operands);
        let mut uniform = Nodes::from_elem(self.descriptor(operands.resource, &[4, 8])?, 1);
        uniform.extend(operands.sampler.map(|index| self.descriptor(index, &[4])).transpose()?);
        let mut flags = self.image_flags(image, &operands, uniform[0]);
        let address = self.image_address(&operands);

        let (opcode, mut machine, components) = match image.op {
            ImageOp::Atomic(atomic) => {
                let (opcode, machine) = self.resource_atomic(Format::Image, atomic)?;
                let dmask = (1 << (atomic.data_count() as u32 * self.body.ty(self.inst).bits() / 32)) - 1;
                (opcode, machine, Components { dmask, elements: dmask, is_16_bit: false })
            }
            ImageOp::Store => self.image_store(image, &operands)?,
            _ => self.image_load(image, &operands, flags)?,
        };
        flags.set(Flags::D16, components.is_16_bit);
        if flags.intersects(Flags::D16 | Flags::A16) && !self.target.has(Features::IMAGE_16_BIT) {
            return Err(self.refuse_on_processor(" on 16-bit values"));
        }
        // `a16` took the bit of `r128` on gfx9.
        if flags.contains(Flags::R128)
            && self.target.has(Features::IMAGE_16_BIT)
            && !self.target.has(Features::IMAGE_DIM)
        {
            return Err(self.refuse_on_processor(" with a descriptor of this size"));
        }
        if flags.contains(Flags::TFE) && self.target.has(Features::NO_STATUS_WORD) {
            return Err(self.refuse_on_processor(" with a status word"));
        }
        machine.mods.flags = flags;
        machine.mods.control = Control::Image { dmask: components.dmask, dim: ImageDim::ALL[image.dim as usize] };
        machine.flags.set(InstFlags::NEEDS_WQM, image.needs_whole_quad());

        let waterfall = self.g.begin_waterfall(&mut uniform);
        machine = machine.inputs(uniform.into_iter().map(Input::Scalar)).inputs(self.address_operands(image, &address));
        let returns = !machine.outputs.is_empty();
        let result = self.access_resource(opcode, machine, self.immediate(operands.cache_policy));
        let mut result = returns.then_some(result);
        self.g.end_waterfall(waterfall, result.as_mut_slice());
        match result {
            Some(result) if !matches!(image.op, ImageOp::Atomic(_)) => self.yield_texel(result, components, flags)?,
            _ => self.yield_with_status(result),
        }
        Ok(())
    }

    /// A level that is zero has an instruction of its own, with a shorter address.
    fn drop_level_zero(&self, image: &mut ImageIntrinsic, operands: &mut ImageOperands) {
        let level = self.body.operand(self.inst, operands.coordinates.end - 1);
        if image.variant.intersects(ImageVariant::LOD | ImageVariant::MIP) && self.body.is_zero(level) {
            image.variant.set(ImageVariant::LOD_ZERO, image.variant.contains(ImageVariant::LOD));
            image.variant.remove(ImageVariant::LOD | ImageVariant::MIP);
            operands.coordinates.end -= 1;
        }
    }

    fn descriptor(&mut self, index: usize, sizes: &[u8]) -> Result<Node> {
        let descriptor = self.argument_bits(index)?;
        if sizes.contains(&self.g.dwords(descriptor)) {
            Ok(descriptor)
        } else {
            Err(self.refuse(" with a descriptor of this size"))
        }
    }

    fn is_16_bit_argument(&self, index: usize) -> bool {
        self.body.ty(self.body.operand(self.inst, index)).bits() == 16
    }

    fn image_flags(&self, image: ImageIntrinsic, operands: &ImageOperands, resource: Node) -> Flags {
        let fail_control = if matches!(image.op, ImageOp::Store | ImageOp::Atomic(_)) {
            0
        } else {
            self.immediate(operands.texture_fail_control)
        };
        // Where samples have an encoding of their own, the other operations have no bit for this.
        let by_default = !self.target.has(Features::SCOPED_CACHE_POLICY);
        let mut flags = Flags::empty();
        flags.set(Flags::UNORM, operands.unnormalized.map_or(by_default, |index| self.flag(index)));
        // The assembler counts the status word only under `tfe`.
        flags.set(Flags::TFE, fail_control & 0b11 != 0);
        flags.set(Flags::LWE, fail_control & 2 != 0);
        flags.set(Flags::A16, self.is_16_bit_argument(operands.coordinates.start));
        flags.set(Flags::R128, self.g.dwords(resource) == 4);
        flags
    }

    /// The dwords of the address. 16-bit values share them, but each direction's gradients start a new one.
    fn image_address(&mut self, operands: &ImageOperands) -> Nodes {
        let singles =
            [operands.offset, operands.bias, operands.compare].into_iter().flatten().map(|index| index..index + 1);
        let (gradients, middle) = (&operands.gradients, operands.gradients.start + operands.gradients.len() / 2);
        let mut address = Nodes::new();
        for group in singles.chain([gradients.start..middle, middle..gradients.end, operands.coordinates.clone()]) {
            let is_packed = !group.is_empty() && self.is_16_bit_argument(group.start);
            let values: Nodes = group.map(|index| self.bits(self.body.operand(self.inst, index))).collect();
            for shared in values.chunks(1 + usize::from(is_packed)) {
                address.push(if is_packed { self.g.pack(shared, 16) } else { self.g.low(shared[0]) });
            }
        }
        address
    }

    /// Separate registers where the processor takes them, since those need no moves, and otherwise one tuple.
    fn address_operands(&mut self, image: ImageIntrinsic, address: &[Node]) -> Vec<Input> {
        let processor = self.target.processor;
        let slots = usize::from(if image.has_sampler() { processor.nsa_sample_limit } else { processor.nsa_limit });
        let separate = match address.len() {
            count if self.target.has(Features::PARTIAL_NSA) => count.min(slots) - 1,
            count @ 3.. if count <= slots => count - 1,
            _ => 0,
        };
        let mut rest = self.g.tuple(&address[separate..]);
        if self.g.dwords(rest) > LONGEST_EXACT_ADDRESS {
            rest = self.fit(rest, LONGEST_ADDRESS);
        }
        address[..separate].iter().copied().chain([rest]).map(Input::Vector).collect()
    }

    fn image_opcode(&self, image: ImageIntrinsic, operands: &ImageOperands) -> Result<Opcode> {
        let mut name = String::from(match image.op {
            ImageOp::Sample => "image_sample",
            ImageOp::Gather4 => "image_gather4",
            ImageOp::GetLod => "image_get_lod",
            ImageOp::GetResInfo => "image_get_resinfo",
            ImageOp::Store => "image_store",
            _ => "image_load",
        });
        let has_short_gradients = !operands.gradients.is_empty() && self.is_16_bit_argument(operands.gradients.start);
        for modifier in image.variant.modifiers().chain(has_short_gradients.then_some("g16")) {
            let _ = write!(name, "_{modifier}");
        }
        self.first_supported(Opcode::from_name(&name).as_slice())
    }

    /// The components that the operand `dmask` selects, at least one, for a value of type `ty`.
    fn components(&self, operands: &ImageOperands, ty: Type) -> Result<Components> {
        if !matches!(ty.element_bits(), 16 | 32) {
            return Err(self.refuse(" on this type"));
        }
        let dmask = operands.dmask.map_or(0, |index| self.immediate(index) as u8 & 0xf);
        Ok(Components { dmask, elements: (1 << dmask.count_ones().max(1)) - 1, is_16_bit: ty.element_bits() == 16 })
    }

    fn image_store(
        &mut self,
        image: ImageIntrinsic,
        operands: &ImageOperands,
    ) -> Result<(Opcode, Machine, Components)> {
        let (opcode, data) = (self.image_opcode(image, operands)?, self.argument_bits(0)?);
        let components = self.components(operands, self.body.ty(self.body.operand(self.inst, 0)))?;
        let data = self.fit(data, components.dwords());
        Ok((opcode, Machine::new(opcode).input(Input::Vector(data)), components))
    }

    fn image_load(
        &mut self,
        image: ImageIntrinsic,
        operands: &ImageOperands,
        flags: Flags,
    ) -> Result<(Opcode, Machine, Components)> {
        let (opcode, (ty, _)) = (self.image_opcode(image, operands)?, self.loaded_type()?);
        let mut components = self.components(operands, ty)?;
        if image.op == ImageOp::Gather4 {
            if components.dmask.count_ones() != 1 {
                return Err(self.refuse(" of other than one component"));
            }
            components.elements = 0xf;
        } else {
            let wanted = self.abi.demand.elements(self.body, self.inst) & ((1 << ty.element_count().min(4)) - 1);
            components = keep_wanted(components, wanted);
        }
        let has_status = flags.intersects(Flags::TFE | Flags::LWE);
        let dwords = components.dwords() + u8::from(has_status);
        // A failed fetch writes only the status.
        let initial = if has_status { Input::Vector(self.g.constant(Ty::Words(dwords), 0)) } else { Input::OFF };
        Ok((opcode, Machine::new(opcode).output(Output::vector(dwords)).input(initial), components))
    }

    /// Spreads the fetched components over the elements that they stand for.
    fn yield_texel(&mut self, result: Node, components: Components, flags: Flags) -> Result<()> {
        let (ty, has_status) = self.loaded_type()?;
        let (words, unset) = (self.g.words(result), self.g.undef(Ty::W32));
        let element = |index: u32| {
            if index >= 4 || components.elements & (1 << index) == 0 {
                return unset;
            }
            let position = (components.elements & ((1 << index) - 1)).count_ones();
            match components.is_16_bit {
                true => self.g.field(words[position as usize / 2], 16 * (position % 2), 16),
                false => words[position as usize],
            }
        };
        let elements: Nodes = (0..ty.element_count()).map(element).collect();
        let mut parts = self.join_elements(ty, &elements);
        parts.extend(
            has_status.then(|| if flags.intersects(Flags::TFE | Flags::LWE) { words[words.len() - 1] } else { unset }),
        );
        self.define(self.inst, &parts);
        Ok(())
    }
}

/// `components` without those whose elements are not `wanted`. One always remains.
fn keep_wanted(components: Components, wanted: u8) -> Components {
    let (mut dmask, mut elements) = (0, 0);
    for (element, component) in (0..4).filter(|component| components.dmask >> component & 1 != 0).enumerate() {
        if wanted >> element & 1 != 0 {
            dmask |= 1 << component;
            elements |= 1 << element;
        }
    }
    if dmask == 0 {
        Components { dmask: 1, elements: 1, ..components }
    } else {
        Components { dmask, elements, ..components }
    }
}
