//! Masked accesses, one element at a time under a branch, and `memset.pattern`.

use gcnc_ir::{Access, BinaryOp, CastOp, Error, Flags, IntPredicate, Intrinsic, Op, Result, Type, Value};
use gcnc_legalize::Rewriter;

/// `pointer, mask, fallback`
pub fn load(r: &mut Rewriter) -> Result<Option<Value>> {
    let ty = r.body.ty(r.inst);
    let (mut elements, mut result) = (Elements::new(r, 0, ty.element())?, r.operand(2));
    if elements.is_whole_vector(r) {
        return Ok(Some(r.load(ty, elements.pointer, elements.access)));
    }
    for position in 0..ty.element_count() {
        let index = r.body.int(Type::I32, position.into());
        let (is_wanted, pointer, access) = elements.next(r, position);
        let fallback = r.extract_element(result, index);
        let element = r.value_when(is_wanted, fallback, |r| r.load(ty.element(), pointer, access));
        result = r.insert_element(result, element, index);
    }
    Ok(Some(result))
}

/// `value, pointer, mask`
pub fn store(r: &mut Rewriter) -> Result<Option<Value>> {
    let value = r.operand(0);
    let ty = r.body.ty(value);
    let mut elements = Elements::new(r, 1, ty.element())?;
    if elements.is_whole_vector(r) {
        r.store(elements.pointer, value, elements.access);
        return Ok(None);
    }
    for position in 0..ty.element_count() {
        let index = r.body.int(Type::I32, position.into());
        let (is_wanted, pointer, access) = elements.next(r, position);
        let element = r.extract_element(value, index);
        r.when(is_wanted, |r| _ = r.store(pointer, element, access));
    }
    Ok(None)
}

/// Where the elements lie in memory.
#[derive(Clone, Copy, PartialEq)]
enum Layout {
    Consecutive,
    /// Each has its own pointer.
    Scattered,
    /// Those that the mask leaves out take no room.
    Compressed,
}

struct Elements {
    layout: Layout,
    pointer: Value,
    mask: Value,
    access: Access,
    stride: u64,
}

impl Elements {
    /// The mask follows the operand `pointer`.
    fn new(r: &mut Rewriter, pointer: usize, element: Type) -> Result<Self> {
        // Each branch moves what is left of the block, so leave nothing.
        let rest = r.body.next_inst(r.inst).expect("a block ends in a terminator");
        r.body.split_block(rest);
        let layout = match r.callee() {
            Intrinsic::MaskedLoad | Intrinsic::MaskedStore => Layout::Consecutive,
            Intrinsic::MaskedGather | Intrinsic::MaskedScatter => Layout::Scattered,
            _ => Layout::Compressed,
        };
        // A vector has no padding between its elements, as an array may.
        let stride = match layout {
            Layout::Consecutive => u64::from(element.bits() / 8),
            Layout::Scattered | Layout::Compressed => r.module.types.size(element),
        };
        let access = Access::plain(r.body.argument_align(r.inst, pointer));
        let elements = Self { layout, pointer: r.operand(pointer), mask: r.operand(pointer + 1), access, stride };
        if layout == Layout::Consecutive && !element.bits().is_multiple_of(8) && !elements.is_whole_vector(r) {
            return Err(Error::new(r.loc, format!("`{}` on elements that share a byte is not supported", r.callee())));
        }
        Ok(elements)
    }

    fn is_whole_vector(&self, r: &Rewriter) -> bool {
        self.layout == Layout::Consecutive && r.body.as_int(r.body.splat_element(self.mask)) == Some(1)
    }

    /// Whether the element at `position` is accessed, where, and how.
    fn next(&mut self, r: &mut Rewriter, position: u32) -> (Value, Value, Access) {
        let index = r.body.int(Type::I32, position.into());
        let is_wanted = r.extract_element(self.mask, index);
        let offset = self.stride * u64::from(position);
        let (pointer, align) = match self.layout {
            Layout::Consecutive => {
                (r.ptr_add_imm(self.pointer, offset as i64, Flags::empty()), self.access.align.at_offset(offset))
            }
            Layout::Scattered => (r.extract_element(self.pointer, index), self.access.align),
            Layout::Compressed => {
                let (here, index_type) = (self.pointer, index_type(r, self.pointer));
                let (stride, none) = (r.body.int(index_type, self.stride as i64), r.body.zero(index_type));
                let step = r.select(is_wanted, stride, none);
                self.pointer = r.ptr_add(here, step, Flags::empty());
                (here, self.access.align.at_offset(self.stride))
            }
        };
        (is_wanted, pointer, Access::plain(align))
    }
}

/// `pointer, pattern, count, is volatile`
pub fn fill(r: &mut Rewriter) -> Result<Option<Value>> {
    let [pointer, pattern, count, volatile] = [0, 1, 2, 3].map(|index| r.operand(index));
    let stride = r.module.types.size(r.body.ty(pattern));
    let align = r.body.argument_align(r.inst, 0).at_offset(stride.max(1));
    let access = Access { volatile: !r.body.is_zero(volatile), ..Access::plain(align) };
    let counter = index_type(r, pointer);
    let (count, zero) = (r.resize(CastOp::ZExt, count, counter), r.body.zero(counter));
    let has_any = r.icmp(IntPredicate::Ne, count, zero);
    r.when(has_any, |r| {
        r.repeat([pointer, count], |r, [place, left]| {
            r.inst(Op::Store(access), Type::Void, &[place, pattern]);
            let next = [r.ptr_add_imm(place, stride as i64, Flags::empty()), r.binary_imm(BinaryOp::Sub, left, 1)];
            (next, r.icmp(IntPredicate::Eq, next[1], zero))
        });
    });
    Ok(None)
}

fn index_type(r: &Rewriter, pointer: Value) -> Type {
    r.body.ty(pointer).addr_space().unwrap_or_default().index_type()
}
