<?xml version="1.0"?>
<opencv_storage>
<!-- Intrinsics -->
<FocalLengthX>700.</FocalLengthX> <!-- pixels -->
<FocalLengthY>680.</FocalLengthY>
<CenterX>300.</CenterX>
<CenterY>200.</CenterY>
<BaseLine>0.12</BaseLine>
<Height>1.2</Height>
<Tilt>0.07</Tilt>
</opencv_storage>
