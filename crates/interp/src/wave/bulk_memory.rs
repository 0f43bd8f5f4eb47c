//! `memcpy`, `memmove` and `memset`.

use gcnc_ir::{Access, Intrinsic};

use super::step::Step;
use crate::bytes::Bytes;
use crate::cell::Cell;
use crate::error::{ErrorKind, Result};

impl Step<'_, '_> {
    pub fn bulk_memory(&mut self, intrinsic: Intrinsic) -> Result<()> {
        for lane in self.lanes {
            let size = self.decided(2, lane, "the length of a memory operation")? as u64;
            if size == 0 {
                continue;
            }
            if self.is_fat(0) || intrinsic != Intrinsic::Memset && self.is_fat(1) {
                self.bulk_memory_in_buffer(intrinsic, lane, size)?;
                continue;
            }
            let target = self.address(0, lane, self.code.body.argument_align(self.inst, 0))?;
            self.object(lane, target, size)?;
            let contents = if intrinsic == Intrinsic::Memset {
                filled(size, self.cell(1, lane))
            } else {
                let source = self.address(1, lane, self.code.body.argument_align(self.inst, 1))?;
                if intrinsic == Intrinsic::Memcpy && (1..size).contains(&source.abs_diff(target)) {
                    return ErrorKind::Undefined.fail("the operands of llvm.memcpy overlap");
                }
                self.read_bytes(lane, source, size)?
            };
            self.write_bytes(lane, target, &contents, Access::default())?;
        }
        Ok(())
    }

    fn bulk_memory_in_buffer(&mut self, intrinsic: Intrinsic, lane: usize, size: u64) -> Result<()> {
        if size > crate::memory::REGION_BYTES {
            return ErrorKind::Budget.fail("a memory operation is too long");
        }
        let contents = match intrinsic {
            Intrinsic::Memset => filled(size, self.cell(1, lane)),
            _ => self.read_through(lane, self.cell(1, lane), self.operand_type(1), size)?,
        };
        self.write_through(lane, self.cell(0, lane), self.operand_type(0), &contents, Access::default())
    }
}

fn filled(size: u64, byte: Cell) -> Bytes {
    let mut bytes = Bytes::exact(vec![0; size as usize]);
    (0..size as usize).for_each(|offset| bytes.write(offset, 1, byte));
    bytes
}
