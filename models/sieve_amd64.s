#include "go_asm.h"
#include "textflag.h"

#define GREATER $0x1e // false for NaN

// COUNT_BELOW sets n to twice the number of the 16 float64s at p that are less than Y0.
#define COUNT_BELOW(p, n) \
	VCMPPD    GREATER, 0(p), Y0, Y1;  \
	VCMPPD    GREATER, 32(p), Y0, Y2; \
	VCMPPD    GREATER, 64(p), Y0, Y3; \
	VCMPPD    GREATER, 96(p), Y0, Y4; \
	VPACKSSDW Y2, Y1, Y1;             \
	VPACKSSDW Y4, Y3, Y3;             \
	VPACKSSWB Y3, Y1, Y1;             \
	VPMOVMSKB Y1, n;                  \
	POPCNTL   n, n

// func pickMasksAVX2(indices []uint16, values []float64, width int, l *ladder, first uint16)
TEXT ·pickMasksAVX2(SB), NOSPLIT, $0-66
	MOVQ    indices_base+0(FP), DI
	MOVQ    indices_len+8(FP), CX
	MOVQ    values_base+24(FP), SI
	MOVQ    width+48(FP), R8
	MOVQ    l+56(FP), R9
	MOVWLZX first+64(FP), R10

value:
	VBROADCASTSD (SI), Y0
	COUNT_BELOW(R9, AX)
	SHLL         $3, AX                     // the edges in the rungs below
	LEAQ         ladder_rungs(R9)(AX*8), DX
	COUNT_BELOW(DX, BX)
	SHRL         $1, BX                     // and in this rung
	ADDL         BX, AX
	LEAL         1(R10)(AX*1), AX
	VUCOMISD     X0, X0
	CMOVLPS      R10, AX                    // NaN takes bin 0
	MOVW         AX, (DI)

	LEAQ (SI)(R8*8), SI
	ADDQ $2, DI
	DECQ CX
	JNZ  value
	VZEROUPPER
	RET

// ADD_RUN adds to sum the value of a row's run at AX, whose values are at BX.
// The load takes in later runs too, which is harmless since no run is empty.
#define ADD_RUN(row, sum) \
	TZCNTQ (row*const_maskBytes)(AX), DX; \
	VADDSD (BX)(DX*8), sum, sum

// func addGroupAVX2(sums *[sieveRows]float64, rows int, indices *maskIndices, columns int, group *sieveGroup)
//
// The frame holds four rows' masks, with room to align them and to read past the last.
TEXT ·addGroupAVX2(SB), 0, $584-40
	MOVQ sums+0(FP), DI
	MOVQ rows+8(FP), R13
	MOVQ indices+16(FP), SI
	MOVQ group+32(FP), R8
	MOVQ sieveGroup_masks(R8), R9
	MOVQ sieveGroup_values(R8), R10
	LEAQ 63(SP), R11
	ANDQ $-64, R11

fourRows:
	XORL R12, R12 // where this row's mask goes, from R11

row:
	VPCMPEQB Y0, Y0, Y0
	VMOVDQA  Y0, Y1
	VMOVDQA  Y0, Y2
	VMOVDQA  Y0, Y3
	MOVQ     SI, BX
	MOVQ     columns+24(FP), CX

column:
	MOVWLZX (BX), AX
	SHLL    $7, AX                   // times maskBytes
	ADDQ    R9, AX
	VPAND   0(AX), Y0, Y0
	VPAND   32(AX), Y1, Y1
	VPAND   64(AX), Y2, Y2
	VPAND   96(AX), Y3, Y3
	ADDQ    $(2*const_sieveRows), BX
	DECQ    CX
	JNZ     column

	VMOVDQA Y0, 0(R11)(R12*1)
	VMOVDQA Y1, 32(R11)(R12*1)
	VMOVDQA Y2, 64(R11)(R12*1)
	VMOVDQA Y3, 96(R11)(R12*1)
	ADDQ    $2, SI
	ADDQ    $const_maskBytes, R12
	CMPQ    R12, $(4*const_maskBytes)
	JNE     row

	// A row's additions must be in order, so four rows fill each other's waits.
	VMOVSD 0(DI), X0
	VMOVSD 8(DI), X1
	VMOVSD 16(DI), X2
	VMOVSD 24(DI), X3
	MOVQ   sieveGroup_starts(R8), R12
	MOVQ   (sieveGroup_starts+8)(R8), CX
	PCALIGN $32

run:
	MOVBLZX (R12), BX
	LEAQ    (R11)(BX*1), AX
	SHLL    $6, BX          // a byte has eight values of eight bytes
	ADDQ    R10, BX
	ADD_RUN(0, X0)
	ADD_RUN(1, X1)
	ADD_RUN(2, X2)
	ADD_RUN(3, X3)
	INCQ    R12
	DECQ    CX
	JNZ     run

	VMOVSD X0, 0(DI)
	VMOVSD X1, 8(DI)
	VMOVSD X2, 16(DI)
	VMOVSD X3, 24(DI)
	ADDQ   $32, DI
	SUBQ   $4, R13
	JG     fourRows
	VZEROUPPER
	RET
