package models

var SmoothTable = smoothTable
