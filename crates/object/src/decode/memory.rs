//! Decodes memory accesses and exports.

use gcnc_target::{
    CachePolicy, Control, Effects, ExportTarget, Features, Flags, Format, ImageDim, MachineInst, Operand, Reg,
    RegRange, Role, Unit,
};

use super::{DecodeError, Decoder};
use crate::fields::Field;
use crate::registers::{LITERAL_CODE, NO_ADDRESS_CODE, fits_file, no_base_code, null_code};

impl Decoder<'_> {
    pub(super) fn memory(&mut self, mut inst: MachineInst) -> Result<MachineInst, DecodeError> {
        let info = inst.opcode.info();
        let mut lacks_def = inst.modifiers.has(Flags::LDS);
        if info.has(Effects::ATOMIC) && info.unit() == Unit::Vmem {
            lacks_def = !inst.modifiers.cache.contains(CachePolicy::GLC);
            inst.modifiers.cache.0 &= !CachePolicy::GLC.0;
        }
        let absent = match info.format {
            Format::Smem => self.scalar_memory(&mut inst)?,
            Format::Flat | Format::Global | Format::Scratch => self.flat(&mut inst),
            Format::Export => self.export(&mut inst),
            format => {
                inst.modifiers.control = self.control(format);
                let lacks_data = format == Format::Image && !info.has(Effects::STORE);
                [lacks_data.then_some(Role::Data), None, None, None]
            }
        };
        let is_image = info.format == Format::Image;
        self.operands(&mut inst, |role| match role {
            Role::Dst => lacks_def,
            // It is read below, as it may be in parts.
            Role::Address if is_image => true,
            _ => absent.contains(&Some(role)),
        })?;
        match info.format {
            Format::Image => self.image_addresses(&mut inst)?,
            Format::Mubuf | Format::Mtbuf => {
                let soffset = info.use_index(Role::ScalarOffset).map(|index| &mut inst.uses[index]);
                if let Some(soffset) = soffset.filter(|soffset| **soffset == Reg::NULL.into())
                    && self.target.has(Features::RESTRICTED_SOFFSET)
                {
                    *soffset = Operand::Const(0);
                }
            }
            _ => {}
        }
        Ok(inst)
    }

    /// This and the next two return the operands that are `off`.
    fn scalar_memory(&mut self, inst: &mut MachineInst) -> Result<[Option<Role>; 4], DecodeError> {
        let (present, step) = (self.fields[Field::Present], self.target.processor.offsets.scalar_load.step);
        let lacks_sgpr = if self.target.has(Features::NULL_REGISTER) {
            inst.modifiers.offset = self.signed_offset();
            self.fields[Field::ScalarOffset] == null_code(self.target)
        } else if present != 0 {
            inst.modifiers.offset = if step == 1 { self.signed_offset() } else { inst.modifiers.offset * 4 };
            present & 0b10 == 0
        } else if self.fields[Field::Offset] == LITERAL_CODE && self.target.has(Features::SMEM_LITERAL_OFFSET) {
            inst.modifiers.offset = self.literal()?.wrapping_mul(4) as i32;
            true
        } else {
            self.fields[Field::ScalarOffset] = std::mem::take(&mut inst.modifiers.offset) as u32;
            false
        };
        Ok([lacks_sgpr.then_some(Role::ScalarOffset), None, None, None])
    }

    fn flat(&self, inst: &mut MachineInst) -> [Option<Role>; 4] {
        inst.modifiers.offset = self.signed_offset();
        let base = self.fields[Field::Base];
        let lacks_base = base == no_base_code(self.target) || base == NO_ADDRESS_CODE;
        let lacks_address = match inst.opcode.info().format {
            Format::Scratch if self.target.has(Features::SCRATCH_VGPR_PLUS_SGPR) => self.fields[Field::Present] == 0,
            Format::Scratch => base != no_base_code(self.target),
            _ => false,
        };
        [lacks_base.then_some(Role::Base), lacks_address.then_some(Role::Address), None, None]
    }

    fn export(&self, inst: &mut MachineInst) -> [Option<Role>; 4] {
        let enable = self.fields[Field::Mask] as u8;
        inst.modifiers.control = Control::Export { target: ExportTarget(self.fields[Field::Kind] as u8), enable };
        let masks = if inst.modifiers.has(Flags::COMPR) { [0b11, 0b1100, 0, 0] } else { [1, 2, 4, 8] };
        let roles = [Role::Src0, Role::Src1, Role::Src2, Role::Src3];
        std::array::from_fn(|index| (enable & masks[index] == 0).then_some(roles[index]))
    }

    fn control(&self, format: Format) -> Control {
        let (kind, attribute, wait) =
            (self.fields[Field::Kind], self.fields[Field::Attribute], self.fields[Field::Wait]);
        match format {
            Format::Mtbuf => Control::BufferFormat(kind as u8),
            Format::Image => {
                let has_dim = self.target.has(Features::IMAGE_DIM);
                let dim = if has_dim || kind == 0 { ImageDim::ALL[kind as usize] } else { ImageDim::D1Array };
                Control::Image { dmask: self.fields[Field::Mask] as u8, dim }
            }
            Format::LdsDirect => Control::LdsDirect {
                attribute: attribute as u8 & 63,
                channel: attribute as u8 >> 6,
                wait_vdst: wait as u8 & 15,
                skips_vsrc: wait >> 4 != 0,
            },
            _ => Control::None,
        }
    }

    /// Reads the address: one tuple, or its parts in the NSA form.
    fn image_addresses(&mut self, inst: &mut MachineInst) -> Result<(), DecodeError> {
        let more = self.fields[Field::MoreAddresses];
        let in_fields = more.to_le_bytes();
        let has_address_fields = self.target.has(Features::LONG_VMEM);
        let numbers = if has_address_fields {
            &in_fields
        } else {
            let (numbers, rest) = self.rest.split_at_checked(4 * more as usize).ok_or(DecodeError::Truncated)?;
            self.rest = rest;
            numbers
        };
        inst.uses.pop();
        let mut numbers = [self.fields[Field::Address] as u8].into_iter().chain(numbers.iter().copied());
        let (parts, tuple) =
            (self.target.nsa_widths(inst.opcode, &inst.modifiers), [inst.opcode.image_address_dwords(&inst.modifiers)]);
        for &dwords in if has_address_fields || more != 0 { &parts[..] } else { &tuple } {
            let first = numbers.next().map(|number| Reg::vgpr(number.into()));
            let first = first.filter(|first| fits_file(*first, dwords, self.target));
            inst.uses.push(RegRange::new(first.ok_or(DecodeError::InvalidOperand)?, dwords).into());
        }
        Ok(())
    }

    fn signed_offset(&self) -> i32 {
        let spare = 32 - self.layout.width(Field::Offset).max(1);
        (self.fields[Field::Offset] << spare) as i32 >> spare
    }
}
