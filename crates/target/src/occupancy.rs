//! How registers and LDS limit the waves that a SIMD holds at once.

use crate::{Reg, Target};

/// The LDS of one compute unit. A work-group processor has two.
const LDS_BYTES_PER_CU: u32 = 64 << 10;

impl Target {
    /// The granule in which the hardware hands out VGPRs.
    pub fn vgpr_granule(&self) -> u16 {
        self.processor.vgpr_granule * 2 / u16::from(self.wave.dwords())
    }

    fn vgpr_pool(&self) -> u16 {
        self.processor.vgpr_pool * 2 / u16::from(self.wave.dwords())
    }

    pub fn waves_with_vgprs(&self, vgprs: u16) -> u8 {
        let waves = self.vgpr_pool() / vgprs.max(1).next_multiple_of(self.vgpr_granule());
        waves.clamp(1, self.processor.max_waves_per_simd.into()) as u8
    }

    /// `sgprs` includes VCC.
    pub fn waves_with_sgprs(&self, sgprs: u16) -> u8 {
        let steps = self.processor.sgpr_occupancy;
        let step = steps.iter().find(|(most, _)| sgprs <= *most).or(steps.last());
        step.map_or(self.processor.max_waves_per_simd, |(_, waves)| *waves)
    }

    /// With work-groups of `group_size` lanes that take `lds_bytes` each.
    pub fn waves_with_lds(&self, lds_bytes: u32, group_size: u32) -> u8 {
        let most = u32::from(self.processor.max_waves_per_simd);
        let pool = if self.cu_mode { LDS_BYTES_PER_CU } else { 2 * LDS_BYTES_PER_CU };
        let Some(groups) = pool.checked_div(lds_bytes) else { return most as u8 };
        let waves = groups.saturating_mul(group_size.div_ceil(self.wave.lanes()));
        waves.div_ceil(self.simds_per_group()).clamp(1, most) as u8
    }

    /// The waves that each SIMD must hold for one work-group of `group_size` lanes to fit at all.
    pub fn waves_for_group(&self, group_size: u32) -> u8 {
        let waves = group_size.div_ceil(self.wave.lanes()).div_ceil(self.simds_per_group());
        waves.clamp(1, self.processor.max_waves_per_simd.into()) as u8
    }

    /// The most VGPRs with which a SIMD still holds `waves` waves.
    pub fn max_vgprs(&self, waves: u8) -> u16 {
        let share = self.vgpr_pool() / u16::from(waves.clamp(1, self.processor.max_waves_per_simd));
        (share - share % self.vgpr_granule()).min(Reg::VGPRS)
    }

    /// The most numbered SGPRs with which, beside VCC, a SIMD still holds `waves` waves.
    pub fn max_sgprs(&self, waves: u8) -> u16 {
        let waves = waves.min(self.processor.max_waves_per_simd);
        let step = self.processor.sgpr_occupancy.iter().rfind(|(_, held)| *held >= waves);
        step.map_or(self.processor.sgprs, |&(most, _)| most.min(self.processor.sgprs) - 2)
    }

    /// The most scratch that one lane can have, in bytes.
    pub fn max_scratch_bytes(&self) -> u32 {
        self.processor.scratch_wave_bytes / self.wave.lanes()
    }

    fn simds_per_group(&self) -> u32 {
        if self.cu_mode && self.has(crate::Features::WGP_MODE) { 2 } else { 4 }
    }
}
