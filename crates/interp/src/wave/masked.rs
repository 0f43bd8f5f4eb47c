//! Masked accesses, and filling memory with a pattern.

use gcnc_ir::{Access, Intrinsic, Type};

use super::step::Step;
use crate::bytes::Bytes;
use crate::cell::Cell;
use crate::error::{ErrorKind, Result};
use crate::memory::REGION_BYTES;

impl Step<'_, '_> {
    pub fn masked_load(&mut self, intrinsic: Intrinsic) -> Result<()> {
        let (types, element) = (self.code.types, self.ty().element());
        for lane in self.lanes {
            let mut result = self.operand(2, lane).to_vec();
            for (index, pointer) in self.wanted_elements(intrinsic, 0, lane, element)? {
                let mut loaded = Vec::new();
                let bytes = self.read_through(lane, pointer, self.operand_type(0), types.store_size(element))?;
                bytes.load(types, element, 0, &mut loaded);
                result[index] = loaded[0];
            }
            self.set(lane, &result);
        }
        Ok(())
    }

    pub fn masked_store(&mut self, intrinsic: Intrinsic) -> Result<()> {
        let (types, element) = (self.code.types, self.operand_type(0).element());
        for lane in self.lanes {
            for (index, pointer) in self.wanted_elements(intrinsic, 1, lane, element)? {
                let bytes = Bytes::of(types, element, &self.operand(0, lane)[index..]);
                self.write_through(lane, pointer, self.operand_type(1), &bytes, Access::default())?;
            }
        }
        Ok(())
    }

    /// The index and address of each element that the mask, which follows the operand `pointer`, selects.
    fn wanted_elements(
        &mut self,
        intrinsic: Intrinsic,
        pointer: usize,
        lane: usize,
        element: Type,
    ) -> Result<Vec<(usize, Cell)>> {
        let stride = match intrinsic {
            Intrinsic::MaskedLoad | Intrinsic::MaskedStore if !element.bits().is_multiple_of(8) => {
                return ErrorKind::Unsupported.fail("a mask on elements that share a byte");
            }
            Intrinsic::MaskedLoad | Intrinsic::MaskedStore => self.code.types.store_size(element),
            _ => self.code.types.size(element),
        };
        let mut wanted = Vec::new();
        for (index, bit) in self.operand(pointer + 1, lane).to_vec().into_iter().enumerate() {
            if self.decide(bit, "a mask")? != 0 {
                let pointers = self.operand(pointer, lane);
                wanted.push((
                    index,
                    match intrinsic {
                        Intrinsic::MaskedGather | Intrinsic::MaskedScatter => pointers[index],
                        Intrinsic::MaskedLoad | Intrinsic::MaskedStore => advanced(pointers[0], stride * index as u64),
                        _ => advanced(pointers[0], stride * wanted.len() as u64),
                    },
                ));
            }
        }
        Ok(wanted)
    }

    pub fn fill_with_pattern(&mut self) -> Result<()> {
        let (types, ty) = (self.code.types, self.operand_type(1));
        for lane in self.lanes {
            let (count, pattern) = (self.decided(2, lane, "a count")?, Bytes::of(types, ty, self.operand(1, lane)));
            if count > REGION_BYTES.into() {
                return ErrorKind::Budget.fail("a memory operation is too long");
            }
            for turn in 0..count as u64 {
                let pointer = advanced(self.cell(0, lane), turn * types.size(ty));
                self.write_through(lane, pointer, self.operand_type(0), &pattern, Access::default())?;
            }
        }
        Ok(())
    }
}

fn advanced(pointer: Cell, bytes: u64) -> Cell {
    Cell { bits: pointer.bits.wrapping_add(bytes.into()), ..pointer }
}
