<?xml version="1.0"?>
<opencv_storage>
<cameraMatrixL type_id="opencv-matrix">
  <rows>3</rows>
  <cols>3</cols>
  <dt>d</dt>
  <data>
    700. 0. 322. 0. 702. 238.
       0. 0. 1.</data></cameraMatrixL>
<distL type_id="opencv-matrix">
  <rows>1</rows>
  <cols>5</cols>
  <dt>d</dt>
  <data>
    -0.25 8.0e-02 0.001 -0.002 0.</data></distL>
<cameraMatrixR type_id="opencv-matrix">
  <rows>3</rows>
  <cols>3</cols>
  <dt>d</dt>
  <data>
    705. 0. 317. 0. 706. 243. 0. 0. 1.</data></cameraMatrixR>
<distR type_id="opencv-matrix">
  <rows>1</rows>
  <cols>5</cols>
  <dt>d</dt>
  <data>
    -0.24 0.07 0.002 0.001 0.</data></distR>
<R type_id="opencv-matrix">
  <rows>3</rows>
  <cols>3</cols>
  <dt>d</dt>
  <data>
    0.9998 0. 0.019999 0. 1. 0. -0.019999 0. 0.9998</data></R>
<T type_id="opencv-matrix">
  <rows>3</rows>
  <cols>1</cols>
  <dt>d</dt>
  <data>
    -0.12 0. 0.</data></T>
</opencv_storage>
