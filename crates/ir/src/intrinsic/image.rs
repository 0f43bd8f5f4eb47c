//! The family `llvm.amdgcn.image.OPERATION[.VARIANTS].DIMENSION`.

use std::fmt;
use std::ops::Range;

use bitflags::bitflags;

use super::signature::{F32, I32, IMM1, IMM32, Signature, Slot, T};
use super::{Effects, Properties, ResourceAtomic};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageOp {
    Load,
    Store,
    Sample,
    Gather4,
    GetLod,
    GetResInfo,
    Atomic(ResourceAtomic),
}

const OPERATIONS: [(ImageOp, &str); 6] = [
    (ImageOp::Load, "load"),
    (ImageOp::Store, "store"),
    (ImageOp::Sample, "sample"),
    (ImageOp::Gather4, "gather4"),
    (ImageOp::GetLod, "getlod"),
    (ImageOp::GetResInfo, "getresinfo"),
];

keyword_enum! {
    /// In the order of the hardware's `dim` field.
    ImageDim {
        D1 = "1d",
        D2 = "2d",
        D3 = "3d",
        Cube = "cube",
        D1Array = "1darray",
        D2Array = "2darray",
        D2Msaa = "2dmsaa",
        D2ArrayMsaa = "2darraymsaa",
    }
}

impl ImageDim {
    /// The number of coordinates, with slice, face and fragment.
    pub fn coordinate_count(self) -> usize {
        [1, 2, 3, 3, 2, 3, 3, 4][self as usize]
    }

    /// The number of gradients: the horizontal ones, then as many vertical ones.
    pub fn gradient_count(self) -> usize {
        [2, 4, 6, 4, 2, 4, 4, 4][self as usize]
    }
}

bitflags! {
    /// The modifiers in an image intrinsic's name, in the order in which they are written.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct ImageVariant: u16 {
        const MIP = 1 << 0;
        const COMPARE = 1 << 1;
        const BIAS = 1 << 2;
        const DERIVATIVES = 1 << 3;
        const COARSE_DERIVATIVES = 1 << 4;
        const LOD = 1 << 5;
        const LOD_ZERO = 1 << 6;
        const CLAMP = 1 << 7;
        const OFFSET = 1 << 8;
    }
}

/// The spelling of each bit of [`ImageVariant`].
const MODIFIERS: [&str; 9] = ["mip", "c", "b", "d", "cd", "l", "lz", "cl", "o"];

impl ImageVariant {
    const GRADIENTS: Self = Self::DERIVATIVES.union(Self::COARSE_DERIVATIVES);
    const FIXED_LOD: Self = Self::LOD.union(Self::LOD_ZERO);

    /// The modifiers as they appear in names and mnemonics, such as `c`, `lz`, `o`.
    pub fn modifiers(self) -> impl Iterator<Item = &'static str> {
        self.iter().map(|flag| MODIFIERS[flag.bits().trailing_zeros() as usize])
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageIntrinsic {
    pub op: ImageOp,
    pub dim: ImageDim,
    pub variant: ImageVariant,
}

/// The positions of an image intrinsic's operands. Those from `offset` to `coordinates` are in the hardware's order.
#[derive(Clone, Debug)]
pub struct ImageOperands {
    pub data: Range<usize>,
    pub dmask: Option<usize>,
    pub offset: Option<usize>,
    pub bias: Option<usize>,
    pub compare: Option<usize>,
    pub gradients: Range<usize>,
    /// The coordinates, then the level or clamp if there is one. They all have one type.
    pub coordinates: Range<usize>,
    pub resource: usize,
    pub sampler: Option<usize>,
    pub unnormalized: Option<usize>,
    pub texture_fail_control: usize,
    pub cache_policy: usize,
}

impl ImageIntrinsic {
    pub fn has_sampler(self) -> bool {
        matches!(self.op, ImageOp::Sample | ImageOp::Gather4 | ImageOp::GetLod)
    }

    /// Whether the level of detail comes from the other lanes of the quad.
    pub fn needs_whole_quad(self) -> bool {
        self.has_sampler() && !self.variant.intersects(ImageVariant::GRADIENTS | ImageVariant::FIXED_LOD)
    }

    pub fn operands(self) -> ImageOperands {
        let has = |variant| usize::from(self.variant.intersects(variant));
        let mut end = 0;
        let mut take = |count: usize| {
            end += count;
            end - count..end
        };
        let (data, dmask) = match self.op {
            ImageOp::Atomic(atomic) => (atomic.data_count(), 0),
            op => (usize::from(op == ImageOp::Store), 1),
        };
        let coordinates = match self.op {
            ImageOp::GetResInfo => 1,
            _ => self.dim.coordinate_count() + has(ImageVariant::MIP | ImageVariant::LOD | ImageVariant::CLAMP),
        };
        ImageOperands {
            data: take(data),
            dmask: take(dmask).next(),
            offset: take(has(ImageVariant::OFFSET)).next(),
            bias: take(has(ImageVariant::BIAS)).next(),
            compare: take(has(ImageVariant::COMPARE)).next(),
            gradients: take(has(ImageVariant::GRADIENTS) * self.dim.gradient_count()),
            coordinates: take(coordinates),
            resource: take(1).start,
            sampler: take(self.has_sampler().into()).next(),
            unnormalized: take(self.has_sampler().into()).next(),
            texture_fail_control: take(1).start,
            cache_policy: take(1).start,
        }
    }

    pub(super) fn from_name(name: &str) -> Option<Self> {
        let (name, dim) = name.rsplit_once('.')?;
        let mut words = name.split('.');
        let op = match words.next()? {
            "atomic" => ImageOp::Atomic(ResourceAtomic::from_keyword(words.next()?)?),
            word => OPERATIONS.iter().find(|(_, text)| *text == word)?.0,
        };
        let mut bits = 0;
        for word in words {
            let bit = 1 << MODIFIERS.iter().position(|modifier| *modifier == word)?;
            if bit <= bits {
                return None;
            }
            bits |= bit;
        }
        let image = Self { op, dim: ImageDim::from_keyword(dim)?, variant: ImageVariant::from_bits(bits)? };
        image.exists().then_some(image)
    }

    fn exists(self) -> bool {
        use ImageVariant as V;
        let multisampled = matches!(self.dim, ImageDim::D2Msaa | ImageDim::D2ArrayMsaa);
        let allowed = match self.op {
            ImageOp::Load | ImageOp::Store if !multisampled => V::MIP,
            ImageOp::Sample => !V::MIP,
            ImageOp::Gather4 => !(V::MIP | V::GRADIENTS),
            _ => V::empty(),
        };
        let level_choices = (self.variant & (V::BIAS | V::GRADIENTS | V::FIXED_LOD)).bits().count_ones();
        allowed.contains(self.variant)
            && level_choices <= 1
            && !(self.variant.contains(V::CLAMP) && self.variant.intersects(V::FIXED_LOD))
            && !(multisampled && self.has_sampler())
    }

    pub(super) fn properties(self) -> Properties {
        let properties = match self.op {
            ImageOp::Load | ImageOp::Sample | ImageOp::Gather4 => Properties::new(Effects::Reads),
            ImageOp::GetLod | ImageOp::GetResInfo => Properties::new(Effects::None),
            ImageOp::Store => Properties::new(Effects::Writes),
            ImageOp::Atomic(_) => Properties::new(Effects::Writes).divergent(),
        };
        if self.needs_whole_quad() { properties.convergent() } else { properties }
    }

    pub(super) fn signature(self) -> Signature {
        let operands = self.operands();
        let mut signature = match self.op {
            ImageOp::Store => Signature::new(&[], &[Slot::Any]),
            ImageOp::Atomic(atomic) => Signature::new(&[Slot::Any], &[T, T][..atomic.data_count()]),
            _ => Signature::new(&[Slot::Any], &[]),
        };
        let params = &mut signature.params;
        params.extend(operands.dmask.map(|_| IMM32));
        params.extend(operands.offset.map(|_| I32));
        params.extend(operands.bias.map(|_| Slot::AnyFloat));
        params.extend(operands.compare.map(|_| F32));
        let mut overloads = 1 + u8::from(operands.bias.is_some());
        let coordinate = if self.has_sampler() { Slot::AnyFloat } else { Slot::AnyInt };
        for (group, first) in [(operands.gradients, Slot::AnyFloat), (operands.coordinates, coordinate)] {
            if !group.is_empty() {
                params.push(first);
                params.resize(group.end, Slot::Same(overloads));
                overloads += 1;
            }
        }
        params.push(Slot::IntVector);
        params.extend(operands.sampler.map(|_| Slot::IntVector));
        params.extend(operands.unnormalized.map(|_| IMM1));
        params.extend([IMM32, IMM32]);
        signature
    }
}

impl fmt::Display for ImageIntrinsic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.op {
            ImageOp::Atomic(atomic) => write!(f, "atomic.{atomic}")?,
            op => f.write_str(OPERATIONS.iter().find(|(other, _)| *other == op).map_or("", |(_, text)| text))?,
        }
        self.variant.modifiers().try_for_each(|modifier| write!(f, ".{modifier}"))?;
        write!(f, ".{}", self.dim)
    }
}
