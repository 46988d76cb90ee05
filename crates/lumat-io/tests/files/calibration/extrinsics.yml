%YAML 1.2
---
R: !!opencv-matrix
   rows: 3
   cols: 3
   dt: d
   data: [ 0.9998, 0., 0.019999, 0., 1., 0., -0.019999, 0., 0.9998 ]
T: !!opencv-matrix
   rows: 3
   cols: 1
   dt: d
   data: [ -0.12, 0., 0. ]
