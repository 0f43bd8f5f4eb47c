//! `.AMDGPU.config`: the register values that a graphics driver sets for each function, in the functions' order.

use object::{Object, ObjectSection};
use rustc_hash::FxHashMap;

use super::{Elf, Image, Resources, damaged};
use crate::fault::Error;

const PIXEL_RESOURCES: u32 = 0xb028;
/// The first register of a record: `PGM_RSRC1` of one of the stages.
const RECORD_STARTS: [u32; 7] = [PIXEL_RESOURCES, 0xb128, 0xb228, 0xb328, 0xb428, 0xb528, 0xb848];
const SPI_PS_INPUT_ENA: u32 = 0x286cc;
const SPI_PS_INPUT_ADDR: u32 = 0x286d0;

#[derive(Clone, Copy, Debug)]
pub struct ShaderConfig {
    pub resources: Resources,
    /// The inputs that the hardware computes.
    pub enabled_inputs: u32,
    /// The inputs that take up VGPRs.
    pub allocated_inputs: u32,
}

pub fn pixel_shaders(elf: &Elf, image: &Image) -> Result<FxHashMap<u64, ShaderConfig>, Error> {
    let Some(section) = elf.section_by_name(".AMDGPU.config") else { return Ok(FxHashMap::default()) };
    let pairs = section.data().map_err(damaged)?.as_chunks().0.iter().map(|&pair| u64::from_le_bytes(pair));
    let settings: Vec<(u32, u32)> = pairs.map(|pair| (pair as u32, (pair >> 32) as u32)).collect();
    let records = settings.chunk_by(|_, (register, _)| !RECORD_STARTS.contains(register));
    let functions = image.functions.chunk_by(|first, alias| first.offsets.start == alias.offsets.start);
    let shaders = functions.zip(records).filter_map(|(function, record)| {
        let value = |wanted| record.iter().find(|(register, _)| *register == wanted).map(|(_, value)| *value);
        let config = ShaderConfig {
            resources: Resources(value(PIXEL_RESOURCES)?),
            enabled_inputs: value(SPI_PS_INPUT_ENA)?,
            allocated_inputs: value(SPI_PS_INPUT_ADDR)?,
        };
        Some((function[0].offsets.start, config))
    });
    Ok(shaders.collect())
}
