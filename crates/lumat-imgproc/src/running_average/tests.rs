use lumat_core::testing::{devices, image_of, noise, values};
use lumat_core::{Color, PixelFormat};

use super::*;

fn with_alpha(alpha: f64) -> Result<RunningAverage> {
    RunningAverage::new(&RunningAverageOptions::default().alpha(alpha))
}

#[test]
fn the_average_starts_as_the_first_frame_and_moves_under_the_mask() {
    for device in devices() {
        let gray = |row: [f64; 3]| image_of((3, 1), PixelFormat::GRAY8, &row).to(device).unwrap();
        let mut average = with_alpha(0.25).unwrap();
        assert!(average.average().is_none() && average.result().is_err());
        average.update(&gray([100.0, 0.0, 255.0])).unwrap();
        average.update(&gray([200.0, 1.0, 0.0])).unwrap();
        assert_eq!(values(average.average().unwrap()), [125.0, 0.25, 191.25]);
        average.update_masked(&gray([1.0, 2.0, 3.0]), &gray([0.0, 7.0, 0.0])).unwrap();
        assert_eq!(values(average.average().unwrap()), [125.0, 0.6875, 191.25]);
        assert_eq!(average.result().unwrap().to_vec::<u8>().unwrap(), [125, 1, 191]);
    }
}

#[test]
fn bad_input_is_refused_and_loses_nothing() {
    for alpha in [-0.1, 1.5, f64::NAN] {
        assert!(with_alpha(alpha).is_err());
    }
    let (first, mut average) = (noise((5, 4), PixelFormat::RGB8, 1), with_alpha(0.5).unwrap());
    assert!(
        average.update(&noise((4, 4), PixelFormat::new(Color::Nv12, SampleType::U8), 1)).is_err()
    );
    assert!(average.update_masked(&first, &first).is_err());
    average.update(&first).unwrap();
    for other in [noise((4, 5), PixelFormat::RGB8, 2), noise((5, 4), PixelFormat::BGR8, 2)] {
        let message = average.update(&other).unwrap_err().to_string();
        assert!(message.ends_with("make the frames alike, or reset it"), "{message}");
    }
    assert_eq!(values(average.average().unwrap()), values(&first));
    average.reset();
    average.update(&noise((4, 5), PixelFormat::GRAY8, 2)).unwrap();
}
