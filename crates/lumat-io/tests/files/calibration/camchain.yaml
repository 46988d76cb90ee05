cam0:
  cam_overlaps: [1]
  camera_model: pinhole
  distortion_coeffs: [-0.25, 0.08, 0.001, -0.002]
  distortion_model: radtan
  intrinsics: [700.0, 702.0, 322.0, 238.0]
  resolution: &id001 [640, 480]
  rostopic: /left/image_raw
cam1:
  T_cn_cnm1:
  - [0.9998, 0.0, 0.019999, -0.12]
  - [0.0, 1.0, 0.0, 0.0]
  - [-0.019999, 0.0, 0.9998, 0.0]
  - [0.0, 0.0, 0.0, 1.0]
  cam_overlaps: [0]
  camera_model: pinhole
  distortion_coeffs: [-0.24, 0.07, 0.002, 0.001]
  distortion_model: radtan
  intrinsics: [705.0, 706.0, 317.0, 243.0]
  resolution: *id001
  rostopic: /right/image_raw
