//! Faults that need several threads, several streams or gigabytes to show.

use lumat_core::testing::{assert_same, devices, gpu, noise};

use crate::{Device, Image, Pipeline, PixelFormat, Rect, Stream, copy_into};

/// Steps with weights, tables or scratch memory, which calls must not share.
const KEEPING_STEPS: [&str; 8] = [
    "gaussian size=3",
    "gaussian size=31",
    "median size=9",
    "dilate size=21",
    "bilateral size=5",
    "clahe clip=2",
    "canny low=50 high=150",
    "equalize",
];

#[test]
fn filters_in_separate_threads_keep_their_own_results() {
    for device in devices() {
        let picture = noise((512, 512), PixelFormat::GRAY8, 1).to(device).unwrap();
        let rounds = if device == Device::Cpu { 1 } else { 10 };
        let work = |text: &str, expected: Image| {
            let (stream, mut pipeline) = (Stream::new(device).unwrap(), parsed(text));
            for _ in 0..rounds {
                let run = || (0..10).map(|_| pipeline.run(&picture).unwrap()).collect::<Vec<_>>();
                for result in stream.scope(run) {
                    assert!(bytes(&result) == bytes(&expected), "{text} on {device}");
                }
            }
        };
        let serial = KEEPING_STEPS.map(|text| (text, parsed(text).run(&picture).unwrap()));
        std::thread::scope(|scope| {
            for (text, expected) in serial {
                scope.spawn(move || work(text, expected));
            }
        });
    }
}

#[test]
fn one_filter_on_two_streams_mixes_nothing() {
    for device in devices() {
        let streams = [(); 2].map(|()| Stream::new(device).unwrap());
        let frames = [1, 2].map(|seed| noise((512, 256), PixelFormat::GRAY8, seed));
        let placed = frames.each_ref().map(|frame| frame.to(device).unwrap());
        for text in KEEPING_STEPS {
            let mut pipeline = parsed(text);
            let expected = frames.each_ref().map(|frame| pipeline.run(frame).unwrap());
            let results: Vec<_> = (0..10)
                .map(|turn| streams[turn % 2].scope(|| pipeline.run(&placed[turn % 2]).unwrap()))
                .collect();
            for (turn, result) in results.iter().enumerate() {
                assert!(bytes(result) == bytes(&expected[turn % 2]), "{text} on {device}");
            }
        }
    }
}

#[test]
fn trackers_and_detectors_on_their_own_streams_keep_their_own_results() {
    let hog = format!("hog window=16x16 scale=1.5 weights={}0", "1,-1,".repeat(18));
    let steps = [
        "mog2",
        "flow_farneback iterations=2",
        "flow_tvl1 scales=2 warps=2 outer_iterations=1 inner_iterations=10",
        "track_corners interval=2 | draw_lines lines=@tracks",
        "orb | draw_points points=@keypoints",
        &format!("{hog} neighbors=0 threshold=0.4 | draw_boxes boxes=@boxes"),
    ];
    let film = |text: &str, seed, device| {
        let (scene, mut pipeline) = (noise((170, 120), PixelFormat::GRAY8, seed), parsed(text));
        let scene = scene.to(device).unwrap();
        let frame = |index| scene.crop(Rect::new(index, 0, 160, 120)).unwrap();
        Vec::from_iter((0..4).map(|index| pipeline.run(frame(index)).unwrap()))
    };
    for (device, text) in devices().into_iter().flat_map(|it| steps.map(|text| (it, text))) {
        let expected = [1, 2].map(|seed| film(text, seed, Device::Cpu));
        std::thread::scope(|scope| {
            for (seed, expected) in (1..).zip(&expected) {
                scope.spawn(move || {
                    let found = Stream::new(device).unwrap().scope(|| film(text, seed, device));
                    found.iter().zip(expected).for_each(|(a, b)| assert_same(a, b, text));
                });
            }
        });
    }
}

#[test]
fn huge_images_are_filtered_to_their_last_row() {
    const WIDTH: usize = 65536;
    const HEIGHT: usize = 65537 + 64;
    let Some(device) = gpu() else { return };
    let foot = noise((WIDTH, 128), PixelFormat::GRAY8, 1).to(device).unwrap();
    let mut image = Image::zeros((WIDTH, HEIGHT), PixelFormat::GRAY8, device).unwrap();
    copy_into(&foot, image.crop_mut(Rect::new(0, HEIGHT - 128, WIDTH, 128)).unwrap()).unwrap();
    let last_rows = |image: &Image| {
        let rows = Rect::new(0, image.height() - 64, image.width(), 64);
        image.crop(rows).unwrap().to(Device::Cpu).unwrap()
    };
    for text in [
        "gaussian size=5",
        "gaussian size=61",
        "box_filter size=41",
        "sobel",
        "filter kernel=1,2,0;0,-1,3;2,0,-6",
        "median size=3",
        "median size=11",
        "dilate size=5",
        "erode size=31",
        "bilateral size=5",
        "adaptive_threshold",
        "flip direction=horizontal",
        "pad top=3 left=2",
        "warp_affine matrix=1,0,2.5;0,1,1",
    ] {
        let [found, expected] = [&image, &foot].map(|it| last_rows(&parsed(text).run(it).unwrap()));
        assert_same(&found, &expected, text);
    }
}

fn parsed(text: &str) -> Pipeline {
    Pipeline::parse(text).unwrap()
}

fn bytes(image: &Image) -> Vec<u8> {
    image.to_vec().unwrap()
}
