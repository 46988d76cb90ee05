<?xml version="1.0"?>
<!-- One stump, which looks for a bright middle in a window of 8 by 8. -->
<opencv_storage><cascade>
  <featureType>HAAR</featureType><width>8</width><height>8</height>
  <stages><_>
    <stageThreshold>0.5</stageThreshold>
    <weakClassifiers><_><internalNodes>0 -1 0 1.0</internalNodes><leafValues>0 1</leafValues></_></weakClassifiers>
  </_></stages>
  <features><_><rects><_>0 0 8 8 -1.</_><_>2 2 4 4 4.</_></rects></_></features>
</cascade></opencv_storage>
