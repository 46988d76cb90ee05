//! Flow as the 16-bit pictures of the KITTI data sets.

use lumat_core::engine::{Chain, Code, Stage};
use lumat_core::gpu::Source;
use lumat_core::operation::ChainOperation;
use lumat_core::{
    Color, Operand, PixelFormat, Result, SampleType, chain_operation, cpu, cuda_source, ensure,
};
use lumat_imgproc::ConvertColor;

use super::{FLOW, check_flow};

static SOURCE: Source = cuda_source!("kitti_flow.cu");

const KITTI: PixelFormat = PixelFormat::new(Color::Rgb, SampleType::U16);
const STEPS: f32 = 64.0;
const ZERO: f32 = 32768.0;

chain_operation! {
    /// Turns flow into KITTI's form, RGB u16: 64ths of a pixel about 32768, and a blue of 1.
    ///
    /// Flow that is unknown, or that reaches past 512 pixels, becomes black, which marks it as missing.
    pub fn flow_to_kitti(image), flow_to_kitti_into;
    samples ["2 f32"];
    pub struct FlowToKitti {}
}

chain_operation! {
    /// Turns KITTI's form into flow, which is NaN where blue is 0.
    pub fn flow_from_kitti(image), flow_from_kitti_into;
    samples ["rgb u16"];
    pub struct FlowFromKitti {}
}

impl ChainOperation for FlowToKitti {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        check_flow(chain.format())?;
        chain.push(self.clone(), KITTI, &[])
    }
}

impl ChainOperation for FlowFromKitti {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        let format = chain.format();
        ensure!(
            (format.channels(), format.sample()) == (3, SampleType::U16),
            "KITTI's flow is three channels of u16, not {format}"
        );
        if format.color() == Color::Bgr {
            ConvertColor::default().to(Color::Rgb).extend(chain, &[])?;
        }
        chain.push(self.clone(), FLOW, &[])
    }
}

impl Stage for FlowToKitti {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        code.functor(&SOURCE, "FlowToKitti", &[]);
        Ok(())
    }

    fn run_row(&self, input: &[u8], _: &[&[u8]], output: &mut [u8]) {
        cpu::map(input, output, |[u, v]: [f32; 2]| {
            let (u, v) =
                ((u * STEPS).round_ties_even() + ZERO, (v * STEPS).round_ties_even() + ZERO);
            let fits = (0.0..2.0 * ZERO).contains(&u) & (0.0..2.0 * ZERO).contains(&v);
            if fits { [u as u16, v as u16, 1] } else { [0; 3] }
        });
    }
}

impl Stage for FlowFromKitti {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        code.functor(&SOURCE, "FlowFromKitti", &[]);
        Ok(())
    }

    fn run_row(&self, input: &[u8], _: &[&[u8]], output: &mut [u8]) {
        cpu::map(input, output, |[u, v, is_known]: [u16; 3]| {
            let pixels =
                |steps| if is_known > 0 { (f32::from(steps) - ZERO) / STEPS } else { f32::NAN };
            [pixels(u), pixels(v)]
        });
    }
}
