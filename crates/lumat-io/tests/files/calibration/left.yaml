image_width: 640
image_height: 480
camera_name: narrow_stereo/left
camera_matrix:
  rows: 3
  cols: 3
  data: [700., 0., 322., 0., 702., 238.,
       0., 0., 1.]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [-0.25, 8.0e-02, 0.001, -0.002, 0.]
rectification_matrix:
  rows: 3
  cols: 3
  data: [0.9998, 0., 0.019999, 0., 1., 0., -0.019999, 0., 0.9998]
projection_matrix:
  rows: 3
  cols: 4
  data: [690., 0., 320., 0., 0., 690., 240., 0., 0., 0., 1., 0.]
