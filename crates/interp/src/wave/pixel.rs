//! Pixel shaders: kills, interpolation, sampling and exports, in the made-up scene of [`gcnc_launch::pixel`].

use gcnc_ir::{FloatType, ImageIntrinsic, ImageOp, ImageVariant, Intrinsic};
use gcnc_launch::pixel::{self, Export, NULL_TARGET};

use super::frame::Lanes;
use super::step::Step;
use crate::bytes::Bytes;
use crate::cell::{Cell, Doubt, doubt_of};
use crate::error::{ErrorKind, Result};
use crate::pure::Arithmetic;

impl Step<'_, '_> {
    /// Runs an intrinsic of pixel shaders, if this is one.
    pub fn pixel(&mut self, intrinsic: Intrinsic) -> Result<bool> {
        use Intrinsic::*;
        let arithmetic = Arithmetic::strict(FloatType::Single, self.code.flushes(FloatType::Single));
        let attribute = |step: &Self, first: usize| {
            let attribute = pixel::attribute(step.immediate(first + 1) as u8, step.immediate(first) as u8);
            [attribute.p10, attribute.p20, attribute.p0].map(|value| Cell::exact(value.to_bits()))
        };
        match intrinsic {
            Kill | WqmDemote => self.discard(intrinsic == Kill)?,
            PsLive => self.compute(|step, lane| Cell::exact(Lanes(step.machine.launch.coverage).has(lane))),
            LiveMask => self.compute(|step, lane| Cell::exact(step.state.live.has(lane))),
            InterpMov => self.compute(|step, _| attribute(step, 1)[step.immediate(0) as usize % 3]),
            InterpP1 => self.compute(|step, lane| {
                let [p10, _, p0] = attribute(step, 1);
                arithmetic.multiply_add([p10, step.cell(0, lane), p0], false)
            }),
            InterpP2 => self.compute(|step, lane| {
                arithmetic.multiply_add([attribute(step, 2)[1], step.cell(1, lane), step.cell(0, lane)], false)
            }),
            Export | ExportCompressed => self.export(intrinsic == ExportCompressed)?,
            Image(image) => self.sample(image)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// A demoted lane goes on as a helper for as long as its quad has a live one.
    fn discard(&mut self, kills: bool) -> Result<()> {
        for lane in self.lanes {
            if self.decided(0, lane, "a kill")? == 0 {
                self.state.live &= !Lanes::only(lane);
                if kills {
                    self.state.running &= !Lanes::only(lane);
                }
            }
        }
        self.state.running &= self.state.live.whole_quads();
        Ok(())
    }

    fn export(&mut self, is_compressed: bool) -> Result<()> {
        let is_last = self.immediate(if is_compressed { 4 } else { 6 }) != 0;
        if std::mem::replace(&mut self.state.has_exported_all, is_last) {
            return ErrorKind::Undefined.fail("an export follows the one that said `done`");
        }
        let (target, enabled) = (self.immediate(0) as u8, self.immediate(1));
        if target == NULL_TARGET {
            return Ok(());
        }
        let is_enabled = |channel: usize| {
            if is_compressed { enabled >> (2 * channel) & 3 != 0 } else { enabled >> channel & 1 != 0 }
        };
        for lane in self.lanes & self.state.live {
            let (mut words, mut channels) = (Bytes::exact(vec![0; 16]), [None; 4]);
            for channel in (0..4).filter(|&channel| is_enabled(channel) && !(is_compressed && channel > 1)) {
                words.store(self.code.types, self.operand_type(2), 4 * channel, self.operand(2 + channel, lane));
                channels[channel] = Some(words.read(4 * channel, 4).bits as u32);
            }
            self.machine.run.outcome.exports.push(Export { lane: lane as u8, target, channels });
            self.machine.run.exports.push(words);
        }
        Ok(())
    }

    fn sample(&mut self, image: ImageIntrinsic) -> Result<()> {
        let (operands, ty) = (image.operands(), self.ty());
        let (Some(dmask), ImageOp::Sample | ImageOp::Load, 32) = (operands.dmask, image.op, ty.element_bits()) else {
            return ErrorKind::Unsupported.fail(Intrinsic::Image(image).to_string());
        };
        // A level, bias or offset of zero may be left out, which the made-up texture notices.
        let level = image.variant.intersects(ImageVariant::MIP | ImageVariant::LOD).then(|| operands.resource - 1);
        let is_zero = |&index: &usize| self.code.body.is_zero(self.code.body.operand(self.inst, index));
        let needless: Vec<_> = [level, operands.bias, operands.offset].into_iter().flatten().filter(is_zero).collect();
        let choice = if needless.is_empty() { Doubt::Exact } else { Doubt::Uncertain };
        let address = (dmask + 1..operands.resource).filter(|index| !needless.contains(index));
        let enabled = self.immediate(dmask);
        let words = |cells: &[Cell]| cells.iter().map(|cell| cell.bits as u32).collect::<Vec<_>>();
        for lane in self.lanes {
            let own: Vec<_> = address.clone().map(|index| self.cell(index, lane)).collect();
            let neighbours = (lane & !3..lane | 3).filter(|_| image.needs_whole_quad());
            let of_neighbour = |other, index| {
                if self.lanes.has(other) { self.cell(index, other) } else { Cell::new(0, 32, Doubt::Undef) }
            };
            let quad: Vec<_> =
                neighbours.flat_map(|other| address.clone().map(move |index| of_neighbour(other, index))).collect();
            let doubt = doubt_of(&own).join(doubt_of(&quad)).join(choice);
            let texel =
                |channel| Cell::new(pixel::texel(channel, &words(&own), &words(&quad)).to_bits().into(), 32, doubt);
            let mut cells: Vec<_> = (0..4).filter(|channel| enabled >> channel & 1 != 0).map(texel).collect();
            cells.resize(ty.element_count() as usize, Cell::new(0, 32, Doubt::Undef));
            self.set(lane, &cells);
        }
        Ok(())
    }
}
