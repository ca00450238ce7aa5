<?xml version="1.0"?>
<net name="Model2" version="11">
	<layers>
		<layer id="0" name="Parameter_349" type="Parameter" version="opset1">
			<data shape="?" element_type="i32" />
			<output>
				<port id="0" precision="I32" names="begins">
					<dim>-1</dim>
				</port>
			</output>
		</layer>
		<layer id="1" name="Parameter_350" type="Parameter" version="opset1">
			<data shape="?" element_type="i32" />
			<output>
				<port id="0" precision="I32" names="ends">
					<dim>-1</dim>
				</port>
			</output>
		</layer>
		<layer id="2" name="Parameter_351" type="Parameter" version="opset1">
			<data shape="?" element_type="u8" />
			<output>
				<port id="0" precision="U8" names="bytes">
					<dim>-1</dim>
				</port>
			</output>
		</layer>
		<layer id="3" name="Constant_126" type="Const" version="opset1">
			<data element_type="i32" shape="" offset="0" size="4" />
			<output>
				<port id="0" precision="I32" />
			</output>
		</layer>
		<layer id="4" name="Constant_127" type="Const" version="opset1">
			<data element_type="i32" shape="" offset="4" size="4" />
			<output>
				<port id="0" precision="I32" />
			</output>
		</layer>
		<layer id="5" name="Constant_128" type="Const" version="opset1">
			<data element_type="i32" shape="1" offset="8" size="4" />
			<output>
				<port id="0" precision="I32">
					<dim>1</dim>
				</port>
			</output>
		</layer>
		<layer id="6" name="Constant_7" type="Const" version="opset1">
			<data element_type="i64" shape="" offset="12" size="8" />
			<output>
				<port id="0" precision="I64" />
			</output>
		</layer>
		<layer id="7" name="ShapeOf_3" type="ShapeOf" version="opset3">
			<data output_type="i64" />
			<input>
				<port id="0" precision="I32">
					<dim>-1</dim>
				</port>
			</input>
			<output>
				<port id="1" precision="I64">
					<dim>1</dim>
				</port>
			</output>
		</layer>
		<layer id="8" name="Constant_4" type="Const" version="opset1">
			<data element_type="i64" shape="" offset="12" size="8" />
			<output>
				<port id="0" precision="I64" />
			</output>
		</layer>
		<layer id="9" name="Constant_5" type="Const" version="opset1">
			<data element_type="i64" shape="" offset="12" size="8" />
			<output>
				<port id="0" precision="I64" />
			</output>
		</layer>
		<layer id="10" name="Gather_6" type="Gather" version="opset8">
			<data batch_dims="0" />
			<input>
				<port id="0" precision="I64">
					<dim>1</dim>
				</port>
				<port id="1" precision="I64" />
				<port id="2" precision="I64" />
			</input>
			<output>
				<port id="3" precision="I64" />
			</output>
		</layer>
		<layer id="11" name="Constant_8" type="Const" version="opset1">
			<data element_type="i64" shape="" offset="20" size="8" />
			<output>
				<port id="0" precision="I64" />
			</output>
		</layer>
		<layer id="12" name="Range_9" type="Range" version="opset4">
			<data output_type="i32" />
			<input>
				<port id="0" precision="I64" />
				<port id="1" precision="I64" />
				<port id="2" precision="I64" />
			</input>
			<output>
				<port id="3" precision="I32">
					<dim>-1</dim>
				</port>
			</output>
		</layer>
		<layer id="13" name="Constant_10" type="Const" version="opset1">
			<data element_type="i64" shape="" offset="20" size="8" />
			<output>
				<port id="0" precision="I64" />
			</output>
		</layer>
		<layer id="14" name="Constant_11" type="Const" version="opset1">
			<data element_type="i64" shape="" offset="20" size="8" />
			<output>
				<port id="0" precision="I64" />
			</output>
		</layer>
		<layer id="15" name="Add_12" type="Add" version="opset1">
			<data auto_broadcast="numpy" />
			<input>
				<port id="0" precision="I64" />
				<port id="1" precision="I64" />
			</input>
			<output>
				<port id="2" precision="I64" />
			</output>
		</layer>
		<layer id="16" name="Constant_13" type="Const" version="opset1">
			<data element_type="i64" shape="" offset="20" size="8" />
			<output>
				<port id="0" precision="I64" />
			</output>
		</layer>
		<layer id="17" name="Range_14" type="Range" version="opset4">
			<data output_type="i32" />
			<input>
				<port id="0" precision="I64" />
				<port id="1" precision="I64" />
				<port id="2" precision="I64" />
			</input>
			<output>
				<port id="3" precision="I32">
					<dim>-1</dim>
				</port>
			</output>
		</layer>
		<layer id="18" name="Constant_78" type="Const" version="opset1">
			<data element_type="u8" shape="42" offset="28" size="42" />
			<output>
				<port id="0" precision="U8">
					<dim>42</dim>
				</port>
			</output>
		</layer>
		<layer id="19" name="SpecialTokensSplit_79" type="SpecialTokensSplit" version="extension">
			<input>
				<port id="0" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="1" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="2" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="3" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="4" precision="U8">
					<dim>-1</dim>
				</port>
				<port id="5" precision="U8">
					<dim>42</dim>
				</port>
			</input>
			<output>
				<port id="6" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="7" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="8" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="9" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="10" precision="U8">
					<dim>-1</dim>
				</port>
				<port id="11" precision="BOOL">
					<dim>-1</dim>
				</port>
			</output>
		</layer>
		<layer id="20" name="Constant_81" type="Const" version="opset1">
			<data element_type="u8" shape="45" offset="70" size="45" />
			<output>
				<port id="0" precision="U8">
					<dim>45</dim>
				</port>
			</output>
		</layer>
		<layer id="21" name="Constant_83" type="Const" version="opset1">
			<data element_type="u8" shape="0" offset="115" size="1" />
			<output>
				<port id="0" precision="U8">
					<dim>0</dim>
				</port>
			</output>
		</layer>
		<layer id="22" name="RegexNormalization_84" type="RegexNormalization" version="extension">
			<data global_replace="true" />
			<input>
				<port id="0" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="1" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="2" precision="U8">
					<dim>-1</dim>
				</port>
				<port id="3" precision="BOOL">
					<dim>-1</dim>
				</port>
				<port id="4" precision="U8">
					<dim>45</dim>
				</port>
				<port id="5" precision="U8">
					<dim>0</dim>
				</port>
			</input>
			<output>
				<port id="6" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="7" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="8" precision="U8">
					<dim>-1</dim>
				</port>
				<port id="9" precision="BOOL">
					<dim>-1</dim>
				</port>
			</output>
		</layer>
		<layer id="23" name="Constant_86" type="Const" version="opset1">
			<data element_type="u8" shape="2" offset="116" size="2" />
			<output>
				<port id="0" precision="U8">
					<dim>2</dim>
				</port>
			</output>
		</layer>
		<layer id="24" name="Constant_88" type="Const" version="opset1">
			<data element_type="u8" shape="1" offset="118" size="1" />
			<output>
				<port id="0" precision="U8">
					<dim>1</dim>
				</port>
			</output>
		</layer>
		<layer id="25" name="RegexNormalization_89" type="RegexNormalization" version="extension">
			<data global_replace="true" />
			<input>
				<port id="0" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="1" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="2" precision="U8">
					<dim>-1</dim>
				</port>
				<port id="3" precision="BOOL">
					<dim>-1</dim>
				</port>
				<port id="4" precision="U8">
					<dim>2</dim>
				</port>
				<port id="5" precision="U8">
					<dim>1</dim>
				</port>
			</input>
			<output>
				<port id="6" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="7" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="8" precision="U8">
					<dim>-1</dim>
				</port>
				<port id="9" precision="BOOL">
					<dim>-1</dim>
				</port>
			</output>
		</layer>
		<layer id="26" name="Constant_91" type="Const" version="opset1">
			<data element_type="u8" shape="11" offset="119" size="11" />
			<output>
				<port id="0" precision="U8">
					<dim>11</dim>
				</port>
			</output>
		</layer>
		<layer id="27" name="Constant_93" type="Const" version="opset1">
			<data element_type="u8" shape="4" offset="130" size="4" />
			<output>
				<port id="0" precision="U8">
					<dim>4</dim>
				</port>
			</output>
		</layer>
		<layer id="28" name="RegexNormalization_94" type="RegexNormalization" version="extension">
			<data global_replace="true" />
			<input>
				<port id="0" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="1" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="2" precision="U8">
					<dim>-1</dim>
				</port>
				<port id="3" precision="BOOL">
					<dim>-1</dim>
				</port>
				<port id="4" precision="U8">
					<dim>11</dim>
				</port>
				<port id="5" precision="U8">
					<dim>4</dim>
				</port>
			</input>
			<output>
				<port id="6" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="7" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="8" precision="U8">
					<dim>-1</dim>
				</port>
				<port id="9" precision="BOOL">
					<dim>-1</dim>
				</port>
			</output>
		</layer>
		<layer id="29" name="CharsMapNormalization_95" type="CharsMapNormalization" version="extension">
			<data add_dummy_prefix="false" remove_extra_whitespaces="false" escape_whitespaces="false" normalization_form="nfd" case_fold="true" nmt="false" />
			<input>
				<port id="0" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="1" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="2" precision="U8">
					<dim>-1</dim>
				</port>
				<port id="3" precision="BOOL">
					<dim>-1</dim>
				</port>
			</input>
			<output>
				<port id="4" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="5" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="6" precision="U8">
					<dim>-1</dim>
				</port>
				<port id="7" precision="BOOL">
					<dim>-1</dim>
				</port>
			</output>
		</layer>
		<layer id="30" name="Constant_97" type="Const" version="opset1">
			<data element_type="u8" shape="6" offset="134" size="6" />
			<output>
				<port id="0" precision="U8">
					<dim>6</dim>
				</port>
			</output>
		</layer>
		<layer id="31" name="Constant_99" type="Const" version="opset1">
			<data element_type="u8" shape="0" offset="115" size="1" />
			<output>
				<port id="0" precision="U8">
					<dim>0</dim>
				</port>
			</output>
		</layer>
		<layer id="32" name="RegexNormalization_100" type="RegexNormalization" version="extension">
			<data global_replace="true" />
			<input>
				<port id="0" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="1" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="2" precision="U8">
					<dim>-1</dim>
				</port>
				<port id="3" precision="BOOL">
					<dim>-1</dim>
				</port>
				<port id="4" precision="U8">
					<dim>6</dim>
				</port>
				<port id="5" precision="U8">
					<dim>0</dim>
				</port>
			</input>
			<output>
				<port id="6" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="7" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="8" precision="U8">
					<dim>-1</dim>
				</port>
				<port id="9" precision="BOOL">
					<dim>-1</dim>
				</port>
			</output>
		</layer>
		<layer id="33" name="Constant_102" type="Const" version="opset1">
			<data element_type="u8" shape="3" offset="140" size="3" />
			<output>
				<port id="0" precision="U8">
					<dim>3</dim>
				</port>
			</output>
		</layer>
		<layer id="34" name="RegexSplit_103" type="RegexSplit" version="extension">
			<data behaviour="remove" invert="false" max_splits="-1" />
			<input>
				<port id="0" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="1" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="2" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="3" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="4" precision="U8">
					<dim>-1</dim>
				</port>
				<port id="5" precision="BOOL">
					<dim>-1</dim>
				</port>
				<port id="6" precision="U8">
					<dim>3</dim>
				</port>
			</input>
			<output>
				<port id="7" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="8" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="9" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="10" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="11" precision="U8">
					<dim>-1</dim>
				</port>
				<port id="12" precision="BOOL">
					<dim>-1</dim>
				</port>
			</output>
		</layer>
		<layer id="35" name="Constant_105" type="Const" version="opset1">
			<data element_type="u8" shape="202" offset="143" size="202" />
			<output>
				<port id="0" precision="U8">
					<dim>202</dim>
				</port>
			</output>
		</layer>
		<layer id="36" name="RegexSplit_106" type="RegexSplit" version="extension">
			<data behaviour="isolate" invert="false" max_splits="-1" />
			<input>
				<port id="0" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="1" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="2" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="3" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="4" precision="U8">
					<dim>-1</dim>
				</port>
				<port id="5" precision="BOOL">
					<dim>-1</dim>
				</port>
				<port id="6" precision="U8">
					<dim>202</dim>
				</port>
			</input>
			<output>
				<port id="7" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="8" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="9" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="10" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="11" precision="U8">
					<dim>-1</dim>
				</port>
				<port id="12" precision="BOOL">
					<dim>-1</dim>
				</port>
			</output>
		</layer>
		<layer id="37" name="Constant_108" type="Const" version="opset1">
			<data element_type="i32" shape="59" offset="345" size="236" />
			<output>
				<port id="0" precision="I32">
					<dim>59</dim>
				</port>
			</output>
		</layer>
		<layer id="38" name="Constant_110" type="Const" version="opset1">
			<data element_type="i32" shape="59" offset="581" size="236" />
			<output>
				<port id="0" precision="I32">
					<dim>59</dim>
				</port>
			</output>
		</layer>
		<layer id="39" name="Constant_112" type="Const" version="opset1">
			<data element_type="u8" shape="132" offset="817" size="132" />
			<output>
				<port id="0" precision="U8">
					<dim>132</dim>
				</port>
			</output>
		</layer>
		<layer id="40" name="Constant_113" type="Const" version="opset1">
			<data element_type="i64" shape="" offset="20" size="8" />
			<output>
				<port id="0" precision="I64" />
			</output>
		</layer>
		<layer id="41" name="WordpieceTokenizer_114" type="WordpieceTokenizer" version="extension">
			<data suffix_indicator="##" max_bytes_per_word="100" />
			<input>
				<port id="0" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="1" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="2" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="3" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="4" precision="U8">
					<dim>-1</dim>
				</port>
				<port id="5" precision="I32">
					<dim>59</dim>
				</port>
				<port id="6" precision="I32">
					<dim>59</dim>
				</port>
				<port id="7" precision="U8">
					<dim>132</dim>
				</port>
				<port id="8" precision="I64" />
			</input>
			<output>
				<port id="9" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="10" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="11" precision="I32">
					<dim>-1</dim>
				</port>
			</output>
		</layer>
		<layer id="42" name="Constant_115" type="Const" version="opset1">
			<data element_type="boolean" shape="" offset="115" size="1" />
			<output>
				<port id="0" precision="BOOL" />
			</output>
		</layer>
		<layer id="43" name="Constant_118" type="Const" version="opset1">
			<data element_type="i32" shape="" offset="949" size="4" />
			<output>
				<port id="0" precision="I32" />
			</output>
		</layer>
		<layer id="44" name="Constant_119" type="Const" version="opset1">
			<data element_type="i32" shape="" offset="953" size="4" />
			<output>
				<port id="0" precision="I32" />
			</output>
		</layer>
		<layer id="45" name="Select_120" type="Select" version="opset1">
			<data auto_broadcast="numpy" />
			<input>
				<port id="0" precision="BOOL" />
				<port id="1" precision="I32" />
				<port id="2" precision="I32" />
			</input>
			<output>
				<port id="3" precision="I32" />
			</output>
		</layer>
		<layer id="46" name="Constant_122" type="Const" version="opset1">
			<data element_type="u8" shape="5" offset="957" size="5" />
			<output>
				<port id="0" precision="U8">
					<dim>5</dim>
				</port>
			</output>
		</layer>
		<layer id="47" name="Constant_124" type="Const" version="opset1">
			<data element_type="u8" shape="13" offset="962" size="13" />
			<output>
				<port id="0" precision="U8">
					<dim>13</dim>
				</port>
			</output>
		</layer>
		<layer id="48" name="Truncate_125" type="Truncate" version="extension">
			<data m_num_inputs="1" />
			<input>
				<port id="0" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="1" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="2" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="3" precision="I32" />
				<port id="4" precision="U8">
					<dim>5</dim>
				</port>
				<port id="5" precision="U8">
					<dim>13</dim>
				</port>
			</input>
			<output>
				<port id="6" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="7" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="8" precision="I32">
					<dim>-1</dim>
				</port>
			</output>
		</layer>
		<layer id="49" name="Constant_129" type="Const" version="opset1">
			<data element_type="i32" shape="" offset="0" size="4" />
			<output>
				<port id="0" precision="I32" />
			</output>
		</layer>
		<layer id="50" name="Constant_130" type="Const" version="opset1">
			<data element_type="i32" shape="" offset="4" size="4" />
			<output>
				<port id="0" precision="I32" />
			</output>
		</layer>
		<layer id="51" name="Constant_131" type="Const" version="opset1">
			<data element_type="i32" shape="1" offset="975" size="4" />
			<output>
				<port id="0" precision="I32">
					<dim>1</dim>
				</port>
			</output>
		</layer>
		<layer id="52" name="Constant_132" type="Const" version="opset1">
			<data element_type="i32" shape="3" offset="979" size="12" />
			<output>
				<port id="0" precision="I32">
					<dim>3</dim>
				</port>
			</output>
		</layer>
		<layer id="53" name="CombineSegments_133" type="CombineSegments" version="extension">
			<input>
				<port id="0" precision="I32" />
				<port id="1" precision="I32" />
				<port id="2" precision="I32">
					<dim>1</dim>
				</port>
				<port id="3" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="4" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="5" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="6" precision="I32" />
				<port id="7" precision="I32" />
				<port id="8" precision="I32">
					<dim>1</dim>
				</port>
				<port id="9" precision="I32">
					<dim>3</dim>
				</port>
			</input>
			<output>
				<port id="10" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="11" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="12" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="13" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="14" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="15" precision="I32">
					<dim>-1</dim>
				</port>
			</output>
		</layer>
		<layer id="54" name="Subtract_134" type="Subtract" version="opset1">
			<data auto_broadcast="numpy" />
			<input>
				<port id="0" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="1" precision="I32">
					<dim>-1</dim>
				</port>
			</input>
			<output>
				<port id="2" precision="I32">
					<dim>-1</dim>
				</port>
			</output>
		</layer>
		<layer id="55" name="Constant_135" type="Const" version="opset1">
			<data element_type="i32" shape="" offset="0" size="4" />
			<output>
				<port id="0" precision="I32" />
			</output>
		</layer>
		<layer id="56" name="ReduceMax_136" type="ReduceMax" version="opset1">
			<data keep_dims="false" />
			<input>
				<port id="0" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="1" precision="I32" />
			</input>
			<output>
				<port id="2" precision="I32" />
			</output>
		</layer>
		<layer id="57" name="Constant_137" type="Const" version="opset1">
			<data element_type="i32" shape="" offset="0" size="4" />
			<output>
				<port id="0" precision="I32" />
			</output>
		</layer>
		<layer id="58" name="RaggedToDense_138" type="RaggedToDense" version="extension">
			<data pad_right="true" m_pad_max_length="false" />
			<input>
				<port id="0" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="1" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="2" precision="I32">
					<dim>-1</dim>
				</port>
				<port id="3" precision="I32" />
				<port id="4" precision="I32" />
			</input>
			<output>
				<port id="5" precision="I32">
					<dim>-1</dim>
					<dim>-1</dim>
				</port>
				<port id="6" precision="BOOL">
					<dim>-1</dim>
					<dim>-1</dim>
				</port>
			</output>
		</layer>
		<layer id="59" name="Convert_139" type="Convert" version="opset1">
			<data destination_type="i32" />
			<input>
				<port id="0" precision="BOOL">
					<dim>-1</dim>
					<dim>-1</dim>
				</port>
			</input>
			<output>
				<port id="1" precision="I32">
					<dim>-1</dim>
					<dim>-1</dim>
				</port>
			</output>
		</layer>
		<layer id="60" name="Convert_139.0" type="Convert" version="opset1">
			<data destination_type="i64" />
			<input>
				<port id="0" precision="I32">
					<dim>-1</dim>
					<dim>-1</dim>
				</port>
			</input>
			<output>
				<port id="1" precision="I64" names="attention_mask">
					<dim>-1</dim>
					<dim>-1</dim>
				</port>
			</output>
		</layer>
		<layer id="61" name="RaggedToDense_138.0" type="Convert" version="opset1">
			<data destination_type="i64" />
			<input>
				<port id="0" precision="I32">
					<dim>-1</dim>
					<dim>-1</dim>
				</port>
			</input>
			<output>
				<port id="1" precision="I64" names="input_ids">
					<dim>-1</dim>
					<dim>-1</dim>
				</port>
			</output>
		</layer>
		<layer id="62" name="Result_142" type="Result" version="opset1" output_names="input_ids">
			<input>
				<port id="0" precision="I64">
					<dim>-1</dim>
					<dim>-1</dim>
				</port>
			</input>
		</layer>
		<layer id="63" name="Result_144" type="Result" version="opset1" output_names="attention_mask">
			<input>
				<port id="0" precision="I64">
					<dim>-1</dim>
					<dim>-1</dim>
				</port>
			</input>
		</layer>
	</layers>
	<edges>
		<edge from-layer="0" from-port="0" to-layer="7" to-port="0" />
		<edge from-layer="0" from-port="0" to-layer="19" to-port="2" />
		<edge from-layer="1" from-port="0" to-layer="19" to-port="3" />
		<edge from-layer="2" from-port="0" to-layer="19" to-port="4" />
		<edge from-layer="3" from-port="0" to-layer="53" to-port="0" />
		<edge from-layer="4" from-port="0" to-layer="53" to-port="1" />
		<edge from-layer="5" from-port="0" to-layer="53" to-port="2" />
		<edge from-layer="6" from-port="0" to-layer="12" to-port="0" />
		<edge from-layer="7" from-port="1" to-layer="10" to-port="0" />
		<edge from-layer="8" from-port="0" to-layer="10" to-port="1" />
		<edge from-layer="9" from-port="0" to-layer="10" to-port="2" />
		<edge from-layer="10" from-port="3" to-layer="15" to-port="0" />
		<edge from-layer="10" from-port="3" to-layer="12" to-port="1" />
		<edge from-layer="11" from-port="0" to-layer="12" to-port="2" />
		<edge from-layer="12" from-port="3" to-layer="19" to-port="0" />
		<edge from-layer="13" from-port="0" to-layer="17" to-port="0" />
		<edge from-layer="14" from-port="0" to-layer="15" to-port="1" />
		<edge from-layer="15" from-port="2" to-layer="17" to-port="1" />
		<edge from-layer="16" from-port="0" to-layer="17" to-port="2" />
		<edge from-layer="17" from-port="3" to-layer="19" to-port="1" />
		<edge from-layer="18" from-port="0" to-layer="19" to-port="5" />
		<edge from-layer="19" from-port="6" to-layer="34" to-port="0" />
		<edge from-layer="19" from-port="7" to-layer="34" to-port="1" />
		<edge from-layer="19" from-port="11" to-layer="22" to-port="3" />
		<edge from-layer="19" from-port="10" to-layer="22" to-port="2" />
		<edge from-layer="19" from-port="9" to-layer="22" to-port="1" />
		<edge from-layer="19" from-port="8" to-layer="22" to-port="0" />
		<edge from-layer="20" from-port="0" to-layer="22" to-port="4" />
		<edge from-layer="21" from-port="0" to-layer="22" to-port="5" />
		<edge from-layer="22" from-port="6" to-layer="25" to-port="0" />
		<edge from-layer="22" from-port="7" to-layer="25" to-port="1" />
		<edge from-layer="22" from-port="8" to-layer="25" to-port="2" />
		<edge from-layer="22" from-port="9" to-layer="25" to-port="3" />
		<edge from-layer="23" from-port="0" to-layer="25" to-port="4" />
		<edge from-layer="24" from-port="0" to-layer="25" to-port="5" />
		<edge from-layer="25" from-port="6" to-layer="28" to-port="0" />
		<edge from-layer="25" from-port="9" to-layer="28" to-port="3" />
		<edge from-layer="25" from-port="8" to-layer="28" to-port="2" />
		<edge from-layer="25" from-port="7" to-layer="28" to-port="1" />
		<edge from-layer="26" from-port="0" to-layer="28" to-port="4" />
		<edge from-layer="27" from-port="0" to-layer="28" to-port="5" />
		<edge from-layer="28" from-port="6" to-layer="29" to-port="0" />
		<edge from-layer="28" from-port="7" to-layer="29" to-port="1" />
		<edge from-layer="28" from-port="8" to-layer="29" to-port="2" />
		<edge from-layer="28" from-port="9" to-layer="29" to-port="3" />
		<edge from-layer="29" from-port="4" to-layer="32" to-port="0" />
		<edge from-layer="29" from-port="5" to-layer="32" to-port="1" />
		<edge from-layer="29" from-port="6" to-layer="32" to-port="2" />
		<edge from-layer="29" from-port="7" to-layer="32" to-port="3" />
		<edge from-layer="30" from-port="0" to-layer="32" to-port="4" />
		<edge from-layer="31" from-port="0" to-layer="32" to-port="5" />
		<edge from-layer="32" from-port="9" to-layer="34" to-port="5" />
		<edge from-layer="32" from-port="6" to-layer="34" to-port="2" />
		<edge from-layer="32" from-port="7" to-layer="34" to-port="3" />
		<edge from-layer="32" from-port="8" to-layer="34" to-port="4" />
		<edge from-layer="33" from-port="0" to-layer="34" to-port="6" />
		<edge from-layer="34" from-port="7" to-layer="36" to-port="0" />
		<edge from-layer="34" from-port="12" to-layer="36" to-port="5" />
		<edge from-layer="34" from-port="10" to-layer="36" to-port="3" />
		<edge from-layer="34" from-port="9" to-layer="36" to-port="2" />
		<edge from-layer="34" from-port="8" to-layer="36" to-port="1" />
		<edge from-layer="34" from-port="11" to-layer="36" to-port="4" />
		<edge from-layer="35" from-port="0" to-layer="36" to-port="6" />
		<edge from-layer="36" from-port="10" to-layer="41" to-port="3" />
		<edge from-layer="36" from-port="11" to-layer="41" to-port="4" />
		<edge from-layer="36" from-port="9" to-layer="41" to-port="2" />
		<edge from-layer="36" from-port="8" to-layer="41" to-port="1" />
		<edge from-layer="36" from-port="7" to-layer="41" to-port="0" />
		<edge from-layer="37" from-port="0" to-layer="41" to-port="5" />
		<edge from-layer="38" from-port="0" to-layer="41" to-port="6" />
		<edge from-layer="39" from-port="0" to-layer="41" to-port="7" />
		<edge from-layer="40" from-port="0" to-layer="41" to-port="8" />
		<edge from-layer="41" from-port="9" to-layer="48" to-port="0" />
		<edge from-layer="41" from-port="10" to-layer="48" to-port="1" />
		<edge from-layer="41" from-port="11" to-layer="48" to-port="2" />
		<edge from-layer="42" from-port="0" to-layer="45" to-port="0" />
		<edge from-layer="43" from-port="0" to-layer="45" to-port="1" />
		<edge from-layer="44" from-port="0" to-layer="45" to-port="2" />
		<edge from-layer="45" from-port="3" to-layer="48" to-port="3" />
		<edge from-layer="46" from-port="0" to-layer="48" to-port="4" />
		<edge from-layer="47" from-port="0" to-layer="48" to-port="5" />
		<edge from-layer="48" from-port="7" to-layer="53" to-port="4" />
		<edge from-layer="48" from-port="8" to-layer="53" to-port="5" />
		<edge from-layer="48" from-port="6" to-layer="53" to-port="3" />
		<edge from-layer="49" from-port="0" to-layer="53" to-port="6" />
		<edge from-layer="50" from-port="0" to-layer="53" to-port="7" />
		<edge from-layer="51" from-port="0" to-layer="53" to-port="8" />
		<edge from-layer="52" from-port="0" to-layer="53" to-port="9" />
		<edge from-layer="53" from-port="11" to-layer="54" to-port="0" />
		<edge from-layer="53" from-port="10" to-layer="54" to-port="1" />
		<edge from-layer="53" from-port="10" to-layer="58" to-port="0" />
		<edge from-layer="53" from-port="11" to-layer="58" to-port="1" />
		<edge from-layer="53" from-port="12" to-layer="58" to-port="2" />
		<edge from-layer="54" from-port="2" to-layer="56" to-port="0" />
		<edge from-layer="55" from-port="0" to-layer="56" to-port="1" />
		<edge from-layer="56" from-port="2" to-layer="58" to-port="3" />
		<edge from-layer="57" from-port="0" to-layer="58" to-port="4" />
		<edge from-layer="58" from-port="6" to-layer="59" to-port="0" />
		<edge from-layer="58" from-port="5" to-layer="61" to-port="0" />
		<edge from-layer="59" from-port="1" to-layer="60" to-port="0" />
		<edge from-layer="60" from-port="1" to-layer="63" to-port="0" />
		<edge from-layer="61" from-port="1" to-layer="62" to-port="0" />
	</edges>
	<rt_info>
		<info name="OpenVINO Runtime" value="2026.4.1-22982-e213a147257-releases/2026/4" />
	</rt_info>
</net>
