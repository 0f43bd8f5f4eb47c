//! What follows from the shape and formats of an MFMA.

use crate::{Features, Modifiers, NumberFormat, Opcode, Target, Traits, WaveSize};

/// The part of CDNA's matrix core that runs a product. Each has wait states of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MatrixPipe {
    Double,
    /// Without `Features::XDL_PIPE`, it takes all products but those of doubles.
    Single,
    Xdl,
}

impl Opcode {
    /// The formats of an MFMA's factors, with any choice among them made.
    pub fn factor_elements(self, modifiers: &Modifiers) -> [NumberFormat; 2] {
        let controls = modifiers.mfma();
        let chosen = |number: u8| NumberFormat::CHOICES.get(usize::from(number)).copied().unwrap_or(NumberFormat::Fp8);
        match self.info().elements {
            Some([NumberFormat::Chosen, _]) | None => [chosen(controls.cbsz), chosen(controls.blgp)],
            Some(elements) => elements,
        }
    }

    /// Whether it is an MFMA whose first factor is half empty, and which takes an index in place of an addend.
    pub fn is_sparse_mfma(self) -> bool {
        self.info().is(Traits::MFMA) && self.info().is(Traits::SPARSE)
    }
}

impl Target {
    /// The pipe of an MFMA, and how many passes of four cycles it takes there.
    ///
    /// Probe: the wait states that `llc-22 -run-pass=post-RA-hazard-rec` gives every opcode fit these counts.
    pub fn mfma_passes(&self, opcode: Opcode, modifiers: &Modifiers) -> Option<(MatrixPipe, u8)> {
        let info = opcode.info();
        let rows = info.shape.filter(|_| info.is(Traits::MFMA))?.rows;
        let result_dwords = info.defs[0].dwords(WaveSize::Wave64)?;
        let by_rows = (rows / 2).max(2);
        Some(match info.elements?[0] {
            NumberFormat::F64 if rows == 4 => (MatrixPipe::Double, 4),
            NumberFormat::F64 => (MatrixPipe::Double, if self.has(Features::LATE_MATRIX_RESULTS) { 16 } else { 8 }),
            NumberFormat::F32 => (MatrixPipe::Single, by_rows),
            _ if !self.has(Features::XDL_PIPE) => (MatrixPipe::Single, by_rows),
            NumberFormat::Chosen => {
                let has_bytes = opcode.factor_elements(modifiers).iter().any(|element| element.bits() == 8);
                (MatrixPipe::Xdl, if has_bytes { by_rows } else { by_rows / 2 })
            }
            _ if rows == 4 => (MatrixPipe::Xdl, 2),
            _ => (MatrixPipe::Xdl, (result_dwords / 2).max(4)),
        })
    }
}
